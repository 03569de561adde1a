"""Learns the gates' estimates beside any method, in runs that need them and in no others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Episode
from prsrl_ros.learning.policy import Improver, Judgement, Knowledge, Policy, Situation, Suggestion
from prsrl_ros.learning.survey.cells import Cells
from prsrl_ros.learning.survey.estimates import Estimates
from prsrl_ros.learning.task import Task
from prsrl_ros.settings import Settings

_LEARNING_GATES = ("confidence", "lookahead", "fatal", "demonstration")
_NEEDED_WHEN_DEPLOYED = ("confidence", "lookahead", "fatal")


@dataclass(frozen=True)
class WatchedPolicy:
    own: Policy
    estimates: Estimates

    def __len__(self) -> int:
        return len(self.own)

    def suggest(self, situation: Situation) -> Suggestion:
        suggestion = self.own.suggest(situation)
        if math.isfinite(suggestion.distance):  # or else the teacher acts in any case
            self.estimates.annotate(situation.state, suggestion)
        return suggestion


@dataclass(frozen=True)
class WatchedKnowledge:
    own: Knowledge  # the method's
    estimates: Estimates

    @cached_property
    def policy(self) -> WatchedPolicy:
        return WatchedPolicy(self.own.policy, self.estimates)

    @cached_property
    def best(self) -> WatchedPolicy:
        return WatchedPolicy(self.own.best, self.estimates)


class Watcher:
    """An improver around another, whose policies must have `scales` and `theta`."""

    def __init__(self, improver: Improver[Any], settings: Settings, task: Task) -> None:
        self.improver = improver
        self._settings = settings
        self._task = task

    def initial(self) -> WatchedKnowledge:
        cells = Cells.empty(self._task.state_size, self._task.action_size)
        estimates = Estimates(foresight=self._settings.foresight, cells=cells)
        return WatchedKnowledge(self.improver.initial(), estimates)

    def update(
        self,
        knowledge: WatchedKnowledge,
        episode: Episode,
        rng: np.random.Generator,
        judgement: Judgement = Judgement.KEPT,
    ) -> WatchedKnowledge:
        own = self.improver.update(knowledge.own, episode, rng, judgement)
        estimates = self._seen(knowledge.estimates, episode, own.policy)
        if self._settings.controllability and estimates.recent and episode.valid.any():
            flown = knowledge.own.policy
            estimates = estimates.with_controllability(episode, flown, self._settings.gamma)
        return WatchedKnowledge(own, estimates.with_forecast())

    def absorb(
        self, knowledge: WatchedKnowledge, recorded: Sequence[Episode], rng: np.random.Generator
    ) -> WatchedKnowledge:
        own, estimates = self.improver.absorb(knowledge.own, recorded, rng), knowledge.estimates
        for episode in recorded:
            estimates = self._seen(estimates, episode, own.policy)
        return WatchedKnowledge(own, estimates.with_forecast())

    def around(self, own: Knowledge, saved: Estimates | None) -> WatchedKnowledge:
        """Go on from a saved run. If it lacks the estimates, only more learning can make them."""
        settings = self._settings
        if saved is not None and saved.foresight == settings.foresight:
            return WatchedKnowledge(own, saved)
        if settings.deploy:
            gates = ",".join(_chosen(settings, _NEEDED_WHEN_DEPLOYED))
            raise InputError(
                f"gate {gates} with foresight {settings.foresight} uses what a run learns for it, "
                "and this run has not: resume it with these settings for a few episodes first"
            )
        return WatchedKnowledge(own, self.initial().estimates)

    def _seen(self, estimates: Estimates, episode: Episode, policy: Any) -> Estimates:
        if not episode.valid.any():
            return estimates
        if len(policy):  # before that it has no metric
            estimates = estimates.with_steps(episode, self._task, policy.scales, policy.theta)
        return estimates.with_return(episode, self._settings)


def watched(improver: Improver[Any], settings: Settings, task: Task) -> Improver[Any]:
    """`improver`, inside a `Watcher` if the settings need one."""
    if settings.deploy:
        needed = bool(_chosen(settings, _NEEDED_WHEN_DEPLOYED))
    else:
        needed = bool(_chosen(settings, _LEARNING_GATES) or settings.controllability)
    return Watcher(improver, settings, task) if needed else improver


def rewatched(improver: Improver[Any], saved: Knowledge) -> Knowledge:
    """The knowledge for `improver` from a checkpoint's, whichever gates that run had."""
    own, estimates = (
        (saved.own, saved.estimates) if isinstance(saved, WatchedKnowledge) else (saved, None)
    )
    return improver.around(own, estimates) if isinstance(improver, Watcher) else own


def watched_alike(knowledge: Knowledge, policy: Policy) -> Policy:
    """A frozen policy with estimates if `knowledge` has them, and otherwise without."""
    if not isinstance(knowledge, WatchedKnowledge):
        return policy.own if isinstance(policy, WatchedPolicy) else policy
    if not isinstance(policy, WatchedPolicy):
        return WatchedPolicy(policy, knowledge.estimates)
    same = policy.estimates.foresight == knowledge.estimates.foresight
    return policy if same else WatchedPolicy(policy.own, knowledge.estimates)


def _chosen(settings: Settings, gates: Sequence[str]) -> list[str]:
    return [name for name in map(str.lower, settings.gate) if name in gates]
