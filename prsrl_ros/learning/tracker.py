"""Follows a stream of observations: asks the policy about each, and keeps the episode's record."""

import numpy as np

from prsrl_ros.learning.experience import EMPTY, Array, Ending, Episode, Observation
from prsrl_ros.learning.policy import Policy, Suggestion
from prsrl_ros.learning.task import Task


class Tracker:
    """Lines 3 and 9 of Algorithm 2. The record only ever covers steps of the current policy."""

    def __init__(self, task: Task, policy: Policy) -> None:
        self._task = task
        self._policy = policy
        self._memory = EMPTY
        self._last: Observation | None = None
        self._applied = EMPTY
        self._seen: list[Observation] = []
        self._cases: list[int] = []

    def swap(self, policy: Policy) -> None:
        """Go on with a new policy, and a new record."""
        self._policy = policy
        self._seen, self._cases = [], []

    def suggest(self, observation: Observation) -> Suggestion:
        """Record an observation, and give the policy's answer for it."""
        last = self._last
        if last is not None and observation.follows(last):
            applied, memory = self._task.actions.to_unit(observation.applied), self._memory
        elif last is not None and _continues(observation, last):
            applied, memory = self._applied, self._memory
        else:
            applied, memory = EMPTY, EMPTY
        suggestion = self._policy.suggest(observation.state, applied, memory)
        self._last, self._applied = observation, applied
        # The last state of a slice comes again as the first of the next.
        self._memory = memory if observation.ending else suggestion.memory

        if self._seen and self._seen[-1].episode != observation.episode:
            self._seen, self._cases = [], []
        self._seen.append(observation)
        self._cases.append(suggestion.case)
        return suggestion

    def record(self) -> Episode:
        """The episode so far."""
        return episode_from(self._seen, self._task, self._cases)


def _continues(observation: Observation, last: Observation) -> bool:
    boundary = last.ending is Ending.TIME_LIMIT and observation.episode == last.episode + 1
    return boundary and observation.step == 0 and observation.valid and not observation.after_reset


def episode_from(seen: list[Observation], task: Task, cases: list[int] | None = None) -> Episode:
    """The record of one episode's observations, of which some may be missing or invalid."""
    later = seen[1:]
    valid = np.array([b.follows(a) for a, b in zip(seen, later, strict=False)], dtype=bool)
    idle: Array = task.actions.from_unit(np.zeros(task.action_size))
    applied = np.array([o.applied if ok else idle for o, ok in zip(later, valid, strict=True)])
    return Episode(
        states=np.array([o.state for o in seen]),
        actions=task.actions.to_unit(applied.reshape(len(later), task.action_size)),
        rewards=np.where(valid, [o.reward for o in later], 0.0),
        sources=np.array([o.applied_by for o in later], dtype=np.int64),
        valid=valid,
        cases=np.array(cases[:-1] if cases else [-1] * len(later), dtype=np.int64),
        failed=seen[-1].ending is Ending.FAILURE,
    )
