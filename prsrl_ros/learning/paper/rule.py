"""Algorithm 3 of García and Fernández (2019), in the paper's order. Departures are marked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from prsrl_ros.learning.case_base import CaseBase, spaced
from prsrl_ros.learning.experience import EMPTY, Array, Episode, Indices, Mask, Source
from prsrl_ros.learning.paper import calibration
from prsrl_ros.learning.policy import Judgement, Situation, Suggestion
from prsrl_ros.learning.task import Task
from prsrl_ros.settings import Settings


@dataclass(frozen=True, kw_only=True)
class CasePolicy:
    """The case-based policy π_B: do what the nearest case did."""

    cases: CaseBase
    theta: float
    sigma: float

    def __len__(self) -> int:
        return len(self.cases)

    @property
    def scales(self) -> Array:
        return self.cases.scales

    def suggest(self, situation: Situation) -> Suggestion:
        distance, case = self.cases.nearest(situation.state)
        return Suggestion(
            action=self.cases.actions[case] if case >= 0 else 0 * self._even_noise,
            distance=distance,
            case=case,
            theta=self.theta,
            sigma=self.sigma,
            noise_scale=self._even_noise,
            memory=EMPTY,
        )

    @cached_property
    def _even_noise(self) -> Array:
        return np.ones(self.cases.actions.shape[1])


@dataclass(frozen=True, kw_only=True)
class CaseKnowledge:
    policy: CasePolicy
    best_return: float | None = None  # maxTotalRwEpisode
    episodes: int = 0

    @property
    def best(self) -> CasePolicy:
        return self.policy


class PaperImprover:
    """Improves the cases' actions by their TD errors. `clone_episodes` is PI-SRL's first step."""

    def __init__(self, settings: Settings, task: Task, clone_episodes: int = 0) -> None:
        self._settings = settings
        self._task = task
        self._clone_episodes = clone_episodes

    def initial(self) -> CaseKnowledge:
        """Line 1. Departure: there is no best return yet, as 0 would beat every negative one."""
        cases = CaseBase.empty(np.ones(self._task.state_size), self._task.action_size)
        return CaseKnowledge(policy=CasePolicy(cases=cases, theta=1.0, sigma=0.0))

    def update(
        self,
        knowledge: CaseKnowledge,
        episode: Episode,
        rng: np.random.Generator,
        judgement: Judgement = Judgement.KEPT,
    ) -> CaseKnowledge:
        if judgement is Judgement.OTHER:
            return self.absorb(knowledge, [episode], rng)
        if judgement is not Judgement.KEPT and len(knowledge.policy):
            return knowledge
        settings = self._settings
        policy = self._calibrated(knowledge.policy, episode)
        best = knowledge.best_return
        known = episode.by(Source.LEARNER) & (episode.cases >= 0)
        cases = policy.cases.used(episode.cases[known], settings.use_decay)

        # (b) Lines 4 to 9: a state that was unknown is worth its discounted return.
        returns = discounted_returns(episode, settings.gamma)

        # (c) Line 10. Departures: Θ is a share of the best return's magnitude, and an episode
        # that failed is never accepted, since a short crash can have the highest return.
        total = comparable_return(episode, settings)
        close = best is None or total > best - settings.tolerance * abs(best)
        if knowledge.episodes < self._clone_episodes:
            cases = self._cloned(replace(policy, cases=cases), episode, returns)
        elif close and not episode.failed and episode.valid.any():
            best = total if best is None else max(best, total)  # line 11
            cases = self._reinforced(cases, episode, known, returns)
            cases = self._added(cases, episode, demonstrated(episode, self._task), returns)

        # Lines 26 to 28. Departure: the excess is ‖B‖ - η, and use counts fade (see CaseBase).
        policy = replace(policy, cases=cases.evicted(settings.eta))
        return CaseKnowledge(policy=policy, best_return=best, episodes=knowledge.episodes + 1)

    def absorb(
        self, knowledge: CaseKnowledge, recorded: Sequence[Episode], rng: np.random.Generator
    ) -> CaseKnowledge:
        """Clone the teacher from recordings, as PI-SRL's first step does from the plant."""
        policy = knowledge.policy
        for episode in recorded:
            policy = self._calibrated(policy, episode)
            cases = self._cloned(policy, episode, discounted_returns(episode, self._settings.gamma))
            policy = replace(policy, cases=cases)
        return replace(knowledge, policy=policy)

    def _reinforced(
        self, cases: CaseBase, episode: Episode, known: Mask, returns: Array
    ) -> CaseBase:
        """Lines 13 to 20: keep an explored action if its TD error is positive."""
        gamma, alpha = self._settings.gamma, self._settings.alpha
        both = self._settings.value_update == "both"
        actions, values = cases.actions.copy(), cases.values.copy()
        nearest, rewards = np.where(known, episode.cases, -1).tolist(), episode.rewards.tolist()
        # Departure: where the record stops, the task does not; no value follows, so skip.
        for t in np.flatnonzero(known[:-1] & episode.valid[1:]).tolist():
            case, next_case = nearest[t], nearest[t + 1]
            following = values.item(next_case) if next_case >= 0 else returns.item(t + 1)
            delta = rewards[t] + gamma * following - values.item(case)  # line 15
            if delta > 0:
                actions[case] = episode.actions[t]  # line 17
            if delta > 0 or both:
                values[case] += alpha * delta  # line 18
        return cases.revised(actions=actions, values=values)

    def _added(self, cases: CaseBase, episode: Episode, steps: Indices, returns: Array) -> CaseBase:
        """Line 22, and lines 26 to 28 with it, so that a full base is copied only once."""
        states, actions, settings = episode.states[steps], episode.actions[steps], self._settings
        return cases.extended(states, actions, returns[steps], settings.newcomer_uses, settings.eta)

    def _cloned(self, policy: CasePolicy, episode: Episode, returns: Array) -> CaseBase:
        """Add the teacher's states that lie more than θ from every case."""
        cases, new = policy.cases, demonstrated(episode, self._task)
        new = new[cases.beyond(episode.states[new], policy.theta)]
        new = new[spaced(episode.states[new] / cases.scales, policy.theta)]
        return self._added(cases, episode, new, returns)

    def _calibrated(self, policy: CasePolicy, episode: Episode) -> CasePolicy:
        """Section 6.1: what the user left open comes from the teacher's first episode."""
        settings, scales = self._settings, self._task.scales
        if not len(policy) and episode.by(Source.TEACHER).any():
            scales = calibration.derive_scales([episode]) if scales is None else scales
            policy = CasePolicy(
                cases=replace(policy.cases, scales=scales),
                theta=calibration.derive_theta([episode], scales),
                sigma=calibration.derive_sigma([episode]),
            )
        return replace(policy, theta=settings.theta or policy.theta)


def demonstrated(episode: Episode, task: Task) -> Indices:
    """The teacher's steps. Departure: none beyond the soft limits, or ahead of a failure."""
    inside = task.soft_limits.contains(episode.states[:-1])
    return np.flatnonzero(episode.by(Source.TEACHER) & inside & (not episode.failed))


def comparable_return(episode: Episode, settings: Settings) -> float:
    """In real time a record may cover only part of an episode."""
    whole = settings.steps / max(len(episode), 1) if settings.realtime else 1.0
    return episode.total_reward * whole


def discounted_returns(episode: Episode, gamma: float) -> Array:
    """Line 6, for every step.

    Departure: beyond a gap or the time limit, rewards go on at the episode's mean. Cutting them
    off would make the last states look far better or worse than the same states earlier.
    """
    beyond = episode.total_reward / max(len(episode), 1) / (1 - gamma) if gamma < 1 else 0.0
    returns, valid = episode.rewards.tolist(), episode.valid.tolist()
    following = 0.0 if episode.failed else beyond
    for t in reversed(range(len(episode))):
        returns[t] = following = returns[t] + gamma * following if valid[t] else beyond
    return np.array(returns)


class NoImprover(PaperImprover):
    """Learns nothing, for the teacher alone."""

    def update(
        self,
        knowledge: CaseKnowledge,
        episode: Episode,
        rng: np.random.Generator,
        judgement: Judgement = Judgement.KEPT,
    ) -> CaseKnowledge:
        return knowledge

    def absorb(
        self, knowledge: CaseKnowledge, recorded: Sequence[Episode], rng: np.random.Generator
    ) -> CaseKnowledge:
        return knowledge
