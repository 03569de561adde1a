"""The check of new gains before they fly, and the search for gains that pass it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import median_filter

from prsrl_ros.learning.criteria import Criterion, Outcomes
from prsrl_ros.learning.experience import Array, Mask, Source
from prsrl_ros.learning.guided.history import Transitions
from prsrl_ros.learning.guided.home import Home
from prsrl_ros.learning.guided.model import fit_ensemble, without_jumps
from prsrl_ros.learning.guided.policy import Controller
from prsrl_ros.learning.guided.proposal import newton_step, shift
from prsrl_ros.learning.guided.regression import moments
from prsrl_ros.learning.guided.replay import Replay
from prsrl_ros.learning.task import Box

_LATEST = 4800  # steps that the models see
_FORGOTTEN = 8.0  # squared sigmas of difference in action, at which a step counts a quarter
_FADING = 0.7  # each episode counts at least this much of the next
_CAUGHT_UP = 0.6  # the last episode's likeness
_PARTS = 3  # the fewest stretches in an episode
_ROUNDS = 2
_PROBED = 1.5  # sigmas
_SHARES = np.array([0.0, 0.15, 0.4, 1.0])  # of a proposed change
_PULL, _PULLING = 0.25, 12  # a share, and episodes
_DRIFT = 10.0  # a kick may grow this much where nothing holds the plant, as in a heading


@dataclass(frozen=True)
class Rehearsal:
    """How C sets of gains did on M models. The first set is the one to beat."""

    returns: Array  # (C, M, W), on W stretches of flight
    failed: Mask  # (C, M, W), whether it left the soft limits
    growth: Array  # (C,), of a small kick

    def choice(self, criterion: Criterion) -> int:
        """The best set that is safe, and better than the first by more than the models differ.

        A safe set is stable, or drifts no more than the first, or is far less unstable.
        """
        gains = (self.returns - self.returns[0]).mean(axis=2)
        doubt = gains.std(axis=1, ddof=1) / np.sqrt(gains.shape[1])
        failures, before = self.failed.sum(axis=(1, 2)), min(self.growth[0], 1e12)
        tolerated = max(1.0, min(1.1 * before, _DRIFT), before / _DRIFT)
        safe = (self.growth <= tolerated) & (failures <= failures[0])
        return max(
            (0, *np.flatnonzero(safe).tolist()),
            key=lambda c: criterion(Outcomes(self.returns[c] - doubt[c], self.failed[c])),
        )


@dataclass(frozen=True)
class Search:
    horizon: int
    limits: Box
    criterion: Criterion

    def improved(
        self,
        controller: Controller,
        steps: Transitions,
        home: Home,
        sigma: float,
        radius: float,
        rng: np.random.Generator,
    ) -> tuple[Controller, float]:
        """A controller within `radius` sigmas of this one, and what it should gain in each step."""
        steps = steps[-_LATEST:]
        likeness = _likeness(controller, steps, sigma)
        relevance = np.maximum(likeness, _FADING**steps.ago)
        weights = controller.regions.weights(steps.histories) * relevance[:, None]
        ensemble = fit_ensemble(steps, weights, home, sigma)
        horizon = min(self.horizon, steps.episode_length // _PARTS + 1)
        replay = Replay(steps, relevance, controller, ensemble, horizon)
        inside = self.limits.contains(replay.record.following) & replay.live

        # While the gate holds the controller back, it must not run further ahead of the evidence.
        unit = sigma * min(1, likeness[steps.ago == 0].mean() / _CAUGHT_UP) ** 2
        gains, gain = controller.gains, 0.0
        flight = replay.fly(gains[None])
        for _ in range(_ROUNDS if ensemble.curved else 1):
            if ensemble.curved:
                change = newton_step(gains, flight, replay, ensemble, unit * radius / _ROUNDS)
            else:  # a line holds only as far as the noise probed it, around where it was fitted
                change = shift(gains, flight, replay, unit * min(3 * radius, _PROBED))
                change[..., 0] -= _PULL * _lead(controller, steps)
            candidates = gains + np.multiply.outer(_SHARES, change)
            flights = replay.fly(candidates)
            rewards = replay.mean_rewards(flights)
            failed = (inside & ~self.limits.contains(flights.following)).sum(axis=0) > 0
            # A shift leaves the loop as it is, and with it the growth.
            growth = replay.growth(candidates, rng) if ensemble.curved else np.zeros(len(_SHARES))
            best = Rehearsal(steps.episode_length * rewards, failed, growth).choice(self.criterion)
            if not best:
                break
            gains, flight = candidates[best], flights.only(best)
            gain += float((rewards[best] - rewards[0]).mean())
        return replace(controller, gains=gains), gain


def refined(controller: Controller, steps: Transitions, sigma: float) -> Controller:
    """Split regions in which the dynamics are not linear."""
    if not steps.test_slopes:
        return controller
    likeness = _likeness(controller, steps, sigma)
    steps = steps[without_jumps(steps, likeness) & (likeness >= likeness.max() / 4)]
    change = steps.following - steps.states
    targets = change / moments(change, np.ones(len(steps)))[1]
    features = np.column_stack([np.ones(len(steps)), steps.states, steps.actions])
    return controller.on(*controller.regions.refined(features, targets, 0.01))


def _likeness(controller: Controller, steps: Transitions, sigma: float) -> Array:
    """For each step, 1 if the controller would have acted alike around it, falling towards 0."""
    mismatch = (controller.surplus(steps) ** 2).mean(axis=1)
    return 1 / (1 + median_filter(mismatch, 25) / (_FORGOTTEN * sigma**2)) ** 2


def _lead(controller: Controller, steps: Transitions) -> Array:
    """How far the controller's actions (m,) are ahead of those in the latest episodes."""
    recent = (steps.ago <= _PULLING) & (steps.sources == Source.LEARNER)
    return -controller.surplus(steps[recent]).sum(axis=0) / max(recent.sum(), 1)
