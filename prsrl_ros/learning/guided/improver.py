"""The guided learning rule: watch the teacher, then fly, judge and improve in turn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import median_filter

from prsrl_ros.learning.case_base import CaseBase
from prsrl_ros.learning.criteria import make_criterion
from prsrl_ros.learning.experience import Array, Episode, Source
from prsrl_ros.learning.guided import known, proposal
from prsrl_ros.learning.guided.history import Log, Transitions
from prsrl_ros.learning.guided.imitation import imitate, opening_gains
from prsrl_ros.learning.guided.model import fit_ensemble, without_jumps
from prsrl_ros.learning.guided.policy import Controller, GuidedPolicy
from prsrl_ros.learning.guided.regions import Regions
from prsrl_ros.learning.guided.regression import moments
from prsrl_ros.learning.guided.rehearsal import rehearse
from prsrl_ros.learning.guided.results import Results, Verdict
from prsrl_ros.learning.task import Task
from prsrl_ros.settings import Settings

_FIRST_RADIUS, _LEAST_RADIUS = 1.0, 0.1  # sigmas
_STEP_SHARES = (1.0, 0.4, 0.15)  # of the radius
_LEAST_NOISE = 0.5
_LONGEST_WATCH = 10  # episodes
_OFFLINE_STEPS = 12
FORGET = 8.0
DEBUG = False
CATCH = 0.6


@dataclass(frozen=True, kw_only=True)
class GuidedKnowledge:
    candidate: GuidedPolicy  # flies next, unless it is the teacher's turn
    verified: Controller  # the best that has flown; at first the imitation
    log: Log
    results: Results
    radius: float = _FIRST_RADIUS  # of the trust region, in sigmas
    charge: float = 0.1
    noise_limit: float = 1.0  # halved by each failure
    flights: int = 0  # episodes in which the learner acted
    teachers_turn: bool = True
    proven: bool = False  # whether `verified` is known to beat the teacher

    @cached_property
    def policy(self) -> GuidedPolicy:
        return self._teacher if self.teachers_turn else self.candidate

    @cached_property
    def best(self) -> GuidedPolicy:
        return replace(self.candidate, controller=self.verified) if self.proven else self._teacher

    @property
    def _teacher(self) -> GuidedPolicy:
        return replace(self.candidate, controller=self.candidate.controller.deferring())


class GuidedImprover:
    def __init__(self, settings: Settings, task: Task) -> None:
        self._settings = settings
        self._task = task
        self._criterion = make_criterion(settings)

    def initial(self) -> GuidedKnowledge:
        n, m = self._task.state_size, self._task.action_size
        gains = np.zeros((1, m, 1 + n + self._settings.history * (n + m)))
        idle = Controller(
            regions=Regions.whole(n),
            gains=gains,
            opening=np.zeros((1, 2 * m, 1 + n)),
            teacher=gains,
            deferred=np.ones(1),
        )
        scales = np.ones(n) if self._task.scales is None else self._task.scales
        policy = GuidedPolicy(
            cases=CaseBase.empty(scales, m), controller=idle, theta=1.0, sigma=0.0
        )
        return GuidedKnowledge(
            candidate=policy, verified=idle, log=Log.empty(self._task), results=Results()
        )

    def update(
        self, knowledge: GuidedKnowledge, episode: Episode, rng: np.random.Generator
    ) -> GuidedKnowledge:
        if not episode.valid.any():
            return knowledge
        knowledge = replace(knowledge, log=knowledge.log.extended(episode))
        if episode.by(Source.LEARNER).any():
            knowledge, went_well = self._judged(knowledge, episode)
            if went_well:
                knowledge = self._improved(self._remembered(knowledge, episode), rng)
        elif not knowledge.flights:
            return self._watched(self._with_baseline(knowledge, episode), episode)
        else:
            knowledge = self._remembered(self._with_baseline(knowledge, episode), episode)

        results = knowledge.results
        proven = results.beat_teacher(self._criterion)
        unsure = not proven and len(results.teacher) < min(2 + knowledge.flights // 4, 20)
        return replace(knowledge, proven=proven, teachers_turn=unsure)

    def absorb(
        self, knowledge: GuidedKnowledge, recorded: Sequence[Episode], rng: np.random.Generator
    ) -> GuidedKnowledge:
        return knowledge

    def _watched(self, knowledge: GuidedKnowledge, episode: Episode) -> GuidedKnowledge:
        """Until the learner first acts, derive the settings and the imitation afresh."""
        settings, log, policy = self._settings, knowledge.log, knowledge.candidate
        if (log.valid & (log.sources == Source.TEACHER)).sum() < 10:
            return knowledge
        gaps = known.distances(policy.cases, episode)[episode.valid]
        familiar = np.mean(gaps < policy.theta)
        scales = known.derive_scales(log) if self._task.scales is None else self._task.scales
        policy = replace(
            policy,
            cases=replace(policy.cases, scales=scales),
            theta=settings.theta or known.derive_theta(log, scales),
            sigma=settings.sigma or known.derive_sigma(log),
        )
        controller, share = imitate(log, settings.history, policy.sigma) or (policy.controller, 0)
        ready = min(share, familiar) >= 0.8 or log.count >= _LONGEST_WATCH
        knowledge = replace(
            knowledge,
            candidate=replace(policy, controller=controller),
            verified=controller,
            teachers_turn=not ready,
        )
        return self._remembered(knowledge, episode)

    def _remembered(self, knowledge: GuidedKnowledge, episode: Episode) -> GuidedKnowledge:
        policy = knowledge.candidate
        limits, capacity = self._task.soft_limits, self._settings.eta
        cases = known.grown(policy, episode, limits, capacity, 0)
        return replace(knowledge, candidate=replace(policy, cases=cases))

    def _with_baseline(self, knowledge: GuidedKnowledge, episode: Episode) -> GuidedKnowledge:
        value = self._return(episode)
        if value is None:
            return knowledge
        return replace(knowledge, results=knowledge.results.with_teacher(value))

    def _return(self, episode: Episode) -> float | None:
        """The return, or None if others drove too much or too little was seen to tell."""
        ours = (episode.by(Source.TEACHER) | episode.by(Source.LEARNER)).sum()
        if episode.failed or ours < 0.9 * episode.valid.sum():
            return None
        if not self._settings.realtime:
            return episode.total_reward
        steps = self._settings.steps
        return episode.total_reward * steps / len(episode) if ours >= steps / 4 else None

    def _judged(self, knowledge: GuidedKnowledge, episode: Episode) -> tuple[GuidedKnowledge, bool]:
        """Keep the controller that flew, or go back to the verified one."""
        policy, results, value = knowledge.candidate, knowledge.results, self._return(episode)
        knowledge = replace(knowledge, flights=knowledge.flights + 1)
        if episode.failed:
            limit = knowledge.noise_limit / 2
            policy = replace(policy, noise=min(policy.noise, limit))
            knowledge = replace(knowledge, noise_limit=limit)
            results, verdict = results.with_failure(), Verdict.DROPPED
        elif value is None:
            return knowledge, False
        else:
            again = np.array_equal(policy.controller.gains, knowledge.verified.gains)
            results, verdict = results.with_learner(value, again, self._criterion)

        verified, radius = knowledge.verified, knowledge.radius
        if verdict is Verdict.KEPT_UP:
            verified, radius = policy.controller, radius * 1.3
        elif verdict is Verdict.UNCLEAR:
            radius *= 0.7
        else:
            policy, radius = replace(policy, controller=verified), radius * 0.4
        radius = float(np.clip(radius, _LEAST_RADIUS, self._settings.max_step))
        if DEBUG:
            print("   ", verdict.name, f"radius {radius:.2f}", end=" ")
        knowledge = replace(
            knowledge, candidate=policy, verified=verified, results=results, radius=radius
        )
        return knowledge, verdict is not Verdict.DROPPED

    def _improved(self, knowledge: GuidedKnowledge, rng: np.random.Generator) -> GuidedKnowledge:
        """Fit models, propose new gains, and take the best that pass their rehearsal."""
        policy, steps = knowledge.candidate, knowledge.log.transitions(self._settings.history)
        n, m = self._task.state_size, self._task.action_size
        if (steps.sources == Source.LEARNER).sum() < 5 * (n + m):
            return knowledge
        controller, smooth = policy.controller, without_jumps(steps)
        if knowledge.flights % 4 == 1:
            controller = _refined(controller, steps[smooth > 0])
        relevance = _relevance(controller, steps, policy.sigma) * smooth
        if len(steps) > 6000:
            steps, relevance = steps[-6000:], relevance[-6000:]
        weights = controller.regions.weights(steps.histories) * relevance[:, None]
        horizon = min(self._settings.horizon, int(np.bincount(steps.episodes).max() + 1) // 2)

        ensemble = fit_ensemble(steps, weights)
        caught_up = min(1, relevance[steps.episodes == steps.episodes[-1]].mean() / CATCH) ** 2
        proposed, charge = proposal.propose(
            controller,
            ensemble,
            steps,
            weights,
            horizon,
            policy.sigma,
            caught_up * knowledge.radius,
            knowledge.charge,
        )
        candidates = np.concatenate([[controller.gains], proposed])
        limits = self._task.soft_limits
        rehearsal = rehearse(
            candidates, controller, ensemble, steps, relevance, horizon, limits, rng
        )
        choice = rehearsal.choice(self._criterion)
        gain = (rehearsal.returns[choice] - rehearsal.returns[0]).mean()
        if DEBUG:
            g = (rehearsal.returns - rehearsal.returns[0]).mean(2)[1:]
            ln = (
                np.sqrt(
                    relevance
                    @ (
                        (
                            replace(controller, gains=candidates[choice] - candidates[0]).actions(
                                steps.histories
                            )
                        )
                        ** 2
                    ).mean(1)
                    / relevance.sum()
                )
                / policy.sigma
            )
            with np.printoptions(precision=3, suppress=False):
                print(
                    f"J {len(controller.regions)} def {controller.deferred.sum():.0f} rel {relevance.sum():.0f} len {ln:.2f} ch {charge:.3f} noise {policy.noise:.2f} choice {choice}",
                    g.mean(1),
                    g.std(1),
                    rehearsal.growth.max(1),
                    rehearsal.failed.sum((1, 2)),
                    end="",
                )
        if choice:
            controller = replace(controller, gains=candidates[choice])
            actions = controller.actions(steps.histories)
            opening = opening_gains(steps.histories, actions, weights, n)
            controller = replace(
                controller, opening=np.concatenate([opening, controller.opening[:, m:]], axis=1)
            )

        # Explore less while the noise costs more than a step gains.
        worthwhile = gain > 0.02 * moments(steps.rewards, relevance)[1]
        noise = np.clip(policy.noise * (1.2 if worthwhile else 0.9), _LEAST_NOISE, 1)
        noise = min(float(noise), knowledge.noise_limit)
        return replace(
            knowledge, charge=charge, candidate=replace(policy, controller=controller, noise=noise)
        )


def _refined(controller: Controller, steps: Transitions) -> Controller:
    """Split regions in which the dynamics are not linear."""
    change = steps.following - steps.states
    targets = change / moments(change, np.ones(len(steps)))[1]
    features = np.hstack([steps.histories, steps.actions])
    return controller.on(*controller.regions.refined(features, targets, 0.01))


def _relevance(controller: Controller, steps: Transitions, sigma: float) -> Array:
    """How much each step counts: less, the more differently the controller would have acted."""
    mismatch = ((controller.actions(steps.histories).clip(-1, 1) - steps.actions) ** 2).mean(axis=1)
    return 1 / (1 + median_filter(mismatch, 25) / (FORGET * sigma**2)) ** 2
