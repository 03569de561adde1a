"""A saved run's best policy, for use in any Python program. It needs neither ROS nor the plant."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import EMPTY, Array, Ending, Observation, Source
from prsrl_ros.learning.methods import make_actor
from prsrl_ros.learning.policy import Policy
from prsrl_ros.learning.supervisor.guard import Plan
from prsrl_ros.learning.tracker import Tracker
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.plants.checks import finite_vector
from prsrl_ros.runs.checkpoint import Checkpoints, read_checkpoint
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.runs.identity import saved_problem
from prsrl_ros.settings.resolve import resolve

Advice = ArrayLike | Sequence[ArrayLike | None]


class Answer(NamedTuple):
    action: Array  # (m,), in the plant's units and within its bounds
    risk: float  # from 0 to 1: the probability with which a run would ask the teacher instead


class SavedPolicy:
    """Call `act` once a period, and `reset` when an episode starts: it remembers recent steps."""

    def __init__(self, problem: Problem, policy: Policy) -> None:
        self.spec = problem.spec
        """The names, units and order of states and actions, and the period."""
        self._problem = problem
        self._policy = policy
        self.reset()

    def reset(self) -> None:
        self._actor = make_actor(self._problem.settings, self._problem.task)
        self._tracker = Tracker(self._problem.task, self._policy)
        self._step = 0
        self._answered, self._handed_over = EMPTY, False

    def act(
        self, state: ArrayLike, applied: ArrayLike | None = None, *, advice: Advice | None = None
    ) -> Answer:
        """The action for `state`, given your controller's `advice` for it, which `guided` needs.

        With several teachers, `advice` has a row for each in the run's order, or None for one that
        is silent. Give `applied` if the last answer is not what the plant got.
        """
        spec, task = self.spec, self._problem.task
        state = finite_vector("state", state, spec.state_names)
        previous, source = self._answered, Source.TEACHER if self._handed_over else Source.LEARNER
        if applied is not None and self._step:
            previous = finite_vector("applied action", applied, spec.action_names)
            source = source if (previous == self._answered).all() else Source.TEACHER
        observation = Observation(
            1, self._step, state, 0.0, Ending.RUNNING, previous, source, spec.period_sec
        )
        if advice is not None:
            observation.hear(self._rows(advice))
        suggestion = self._tracker.suggest(observation)
        as_in_a_run = suggestion.holds or bool(task.rules) or task.teachers > 1
        if as_in_a_run and advice is None:
            needed = "its_action" if task.teachers == 1 else "an_action_from_each"
            raise InputError(f"this policy needs your controller: call act(state, advice={needed})")
        self._tracker.swap(self._policy)  # keeps no record
        self._step += 1
        choice = self._actor.choose(observation, suggestion)
        self._handed_over = as_in_a_run and choice.source is Source.TEACHER
        self._answered = task.actions.from_unit(suggestion.action)
        if as_in_a_run:
            self._answered = choice.with_advice(observation.advice)
        return Answer(self._answered.copy(), choice.risk)

    def _rows(self, advice: Advice) -> list[Array | None]:
        task, names = self._problem.task, self.spec.action_names
        if task.teachers == 1:
            return [task.actions.clip(finite_vector("advice", cast(ArrayLike, advice), names))]
        rows = advice.tolist() if isinstance(advice, np.ndarray) else advice
        if not isinstance(rows, list | tuple) or len(rows) != task.teachers:
            raise InputError(f"the advice must have a row for each of {task.teachers} teachers")
        if all(row is None for row in rows):
            raise InputError("every teacher is silent")
        return [
            None
            if row is None
            else task.actions.clip(finite_vector(f"advice of teacher {number}", row, names))
            for number, row in enumerate(rows, 1)
        ]


def load(run: str | Path) -> SavedPolicy:
    """The best policy in a run folder. None of the user's code is run, and nothing written."""
    settings = resolve({"deploy": run, "alternate": False}, runs_code=False)
    path = RunFolder.named(run).checkpoint
    problem = saved_problem(settings, read_checkpoint(path))
    policy = Checkpoints(problem).load(path).knowledge.best
    return SavedPolicy(problem, policy.unguarded() if isinstance(policy, Plan) else policy)
