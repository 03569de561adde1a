"""A saved run's best policy, for use in any Python program. It needs neither ROS nor the plant."""

from pathlib import Path
from typing import NamedTuple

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
        self, state: ArrayLike, applied: ArrayLike | None = None, *, advice: ArrayLike | None = None
    ) -> Answer:
        """The action for `state`, given your controller's `advice` for it, which `guided` needs.

        Give `applied` if the last answer is not what the plant got.
        """
        spec, actions = self.spec, self._problem.task.actions
        state = finite_vector("state", state, spec.state_names)
        previous, source = self._answered, Source.TEACHER if self._handed_over else Source.LEARNER
        if applied is not None and self._step:
            previous = finite_vector("applied action", applied, spec.action_names)
            source = source if (previous == self._answered).all() else Source.TEACHER
        observation = Observation(
            1, self._step, state, 0.0, Ending.RUNNING, previous, source, spec.period_sec
        )
        if advice is not None:
            observation.advice = actions.clip(finite_vector("advice", advice, spec.action_names))
        suggestion = self._tracker.suggest(observation)
        if suggestion.holds and advice is None:
            raise InputError(
                "this policy corrects your controller: call act(state, advice=its_action)"
            )
        self._tracker.swap(self._policy)  # keeps no record
        self._step += 1
        choice = self._actor.choose(observation, suggestion)
        self._handed_over = suggestion.holds and choice.source is Source.TEACHER
        self._answered = actions.from_unit(suggestion.action)
        if suggestion.holds:
            self._answered = choice.with_advice(observation.advice)
        return Answer(self._answered.copy(), choice.risk)


def load(run: str | Path) -> SavedPolicy:
    """The best policy in a run folder. None of the user's code is run, and nothing written."""
    settings = resolve({"deploy": run, "alternate": False}, runs_code=False)
    path = RunFolder.named(run).checkpoint
    problem = saved_problem(settings, read_checkpoint(path))
    policy = Checkpoints(problem).load(path).knowledge.best
    return SavedPolicy(problem, policy.unguarded() if isinstance(policy, Plan) else policy)
