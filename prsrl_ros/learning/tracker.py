"""Follows a stream of observations: asks the policy about each, and keeps the episode's record."""

from dataclasses import replace

import numpy as np

from prsrl_ros.learning.experience import EMPTY, Array, Ending, Episode, Observation, Source
from prsrl_ros.learning.panel.selector import Selector
from prsrl_ros.learning.policy import Policy, Situation, Suggestion
from prsrl_ros.learning.supervisor.events import Event
from prsrl_ros.learning.supervisor.guard import Guard
from prsrl_ros.learning.task import Task


class Tracker:
    """Lines 3 and 9 of Algorithm 2. The record only ever covers steps of the current policy."""

    def __init__(self, task: Task, policy: Policy) -> None:
        self.events: list[Event] = []
        """What the supervisor found within episodes. Whoever tells of them empties the list."""
        self._task = task
        self._memory = EMPTY
        self._last: Observation | None = None
        self._applied = EMPTY
        self._selector = Selector(self.events.append)
        self.swap(policy)

    def swap(self, policy: Policy) -> None:
        """Go on with a new policy, and a new record."""
        self._guard = Guard(policy, self.events.append)
        self._selector.swap(policy)
        self._seen: list[Observation] = []
        self._answers: list[tuple[int, Array, int]] = []  # the case, the noise and the teacher

    def suggest(self, observation: Observation) -> Suggestion:
        """Record an observation, and give the policy's answer for it."""
        if self._seen and self._seen[-1].episode != observation.episode:
            self._seen, self._answers = [], []  # what was withdrawn stays so
        teacher = self._selector.choose(observation)
        observation = observation.advised_by(teacher) if teacher > 0 else observation
        situation = self._situation(observation)
        suggestion = self._guard.suggest(observation, situation)
        suggestion.teacher = max(teacher, 0)
        self._last, self._applied = observation, situation.applied
        # The last state of a slice comes again as the first of the next.
        self._memory = situation.memory if observation.ending else suggestion.memory
        self._seen.append(observation)
        self._answers.append((suggestion.case, suggestion.noise, teacher))
        return suggestion

    def record(self) -> Episode:
        """The episode so far."""
        episode = episode_from(self._seen, self._task)
        noise = np.zeros_like(episode.actions)
        for step in np.flatnonzero(episode.by(Source.LEARNER)).tolist():
            if len(drawn := self._answers[step][1]):
                noise[step] = drawn
        return replace(
            episode,
            cases=np.array([case for case, _, _ in self._answers[:-1]], dtype=np.int64),
            noise=noise,
            withdrawals=self._guard.withdrawals + self._selector.withdrawn,
            changed=self._guard.changed,
            teachers=np.array([teacher for _, _, teacher in self._answers[:-1]], dtype=np.int64),
        )

    def _situation(self, observation: Observation) -> Situation:
        last, to_unit = self._last, self._task.actions.to_unit
        if last is not None and observation.follows(last):
            applied = to_unit(observation.applied)
        elif last is not None and _continues(observation, last):
            applied = self._applied
        else:
            applied = EMPTY
        advised = observation.valid and len(observation.advice)
        return Situation(
            observation.state,
            to_unit(observation.advice) if advised else EMPTY,
            applied,
            EMPTY if observation.after_reset else self._memory,
            observation.applied_by is Source.LEARNER,
            observation.after_reset,
        )


def _continues(observation: Observation, last: Observation) -> bool:
    boundary = last.ending is Ending.TIME_LIMIT and observation.episode == last.episode + 1
    return boundary and observation.step == 0 and observation.valid and not observation.after_reset


def episode_from(seen: list[Observation], task: Task) -> Episode:
    """The record of one episode's observations, of which some may be missing or invalid."""
    later, size = seen[1:], task.action_size
    valid = np.array([b.follows(a) for a, b in zip(seen, later, strict=False)], dtype=bool)
    idle, unknown = task.actions.from_unit(np.zeros(size)), np.full(size, np.nan)
    applied = np.array([o.applied if ok else idle for o, ok in zip(later, valid, strict=True)])
    advice = np.array([o.advice if len(o.advice) else unknown for o in seen[:-1]])
    return Episode(
        states=np.array([o.state for o in seen]),
        actions=task.actions.to_unit(applied.reshape(len(later), size)),
        rewards=np.where(valid, [o.reward for o in later], 0.0),
        sources=np.array([o.applied_by for o in later], dtype=np.int64),
        valid=valid,
        cases=np.full(len(later), -1, dtype=np.int64),
        failed=seen[-1].ending is Ending.FAILURE,
        advice=task.actions.to_unit(advice.reshape(len(later), size)),
        after_reset=seen[0].after_reset,
        ratings=np.array([o.rating for o in later]),
    )
