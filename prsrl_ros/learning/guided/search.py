"""The search for better gains: choose the kind of model, propose changes, and rehearse them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.ndimage import median_filter

from prsrl_ros.learning.criteria import Criterion
from prsrl_ros.learning.experience import Array, Source
from prsrl_ros.learning.guided.history import Transitions
from prsrl_ros.learning.guided.home import Home
from prsrl_ros.learning.guided.model import fit_first_order, fit_quadratic, restraint, without_jumps
from prsrl_ros.learning.guided.policy import Controller
from prsrl_ros.learning.guided.proposal import ascent, newton_step, shift
from prsrl_ros.learning.guided.regression import moments
from prsrl_ros.learning.guided.rehearsal import Rehearsal
from prsrl_ros.learning.guided.replay import Flights, Replay, Stretches
from prsrl_ros.learning.guided.smooth import SmoothEnsemble, fit_smooth
from prsrl_ros.learning.guided.smooth_replay import SmoothReplay
from prsrl_ros.learning.task import Box

_LATEST = 4800  # steps that the models see
_FORGOTTEN = 8.0  # squared sigmas of difference in action, at which a step counts a quarter
_FADING = 0.7  # each episode counts at least this much of the next
_SMOOTH_RELEVANCE = 0.55  # the least; a smooth model holds for other policies too
_UNEXPLAINED = 0.25  # the most of the reward's variance that a smooth model may leave
_BENT = 0.5  # a smooth model must cut the errors of a linear one to this share
_CAUGHT_UP = 0.6  # the last episode's likeness
_PARTS = 3  # the fewest stretches in an episode, on linear models
_NEWTON_ROUNDS = 2
_ASCENT_ROUNDS, _ASCENT_STEP = 3, 1 / 6  # the step is a share of the radius
_PROBED = 1.5  # sigmas
_SHARES = np.array([0.0, 0.15, 0.4, 1.0])  # of a proposed change
_CAUGHT = 0.2  # the teacher's share of an episode
_UNSTABLE = 1e3  # the growth of a kick
_PULL, _PULLING = 0.25, 12  # a share, and episodes


@dataclass(frozen=True)
class Found:
    controller: Controller
    gain: float = 0.0  # what it should gain in each step
    retreat: bool = False  # towards the imitation


@dataclass(frozen=True)
class _Plan:
    """How to improve on one kind of model."""

    replay: Replay | SmoothReplay
    rounds: int
    propose: Callable[[Array, Flights], Array]  # a change of the gains that made a flight
    growth: Callable[[Array], Array] = lambda candidates: np.zeros(len(candidates))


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
    ) -> Found:
        """A controller within `radius` sigmas of this one; or a retreat, if this one is unsound."""
        steps = steps[-_LATEST:]
        plan = self._plan(controller, steps, home, sigma, radius, rng)
        gains, gain = controller.gains, 0.0
        flight = plan.replay.fly(gains[None])
        for _ in range(plan.rounds):
            change = plan.propose(gains, flight)
            rehearsal, flights = self._rehearsed(plan, gains, change, steps.episode_length)
            best = rehearsal.choice(self.criterion)
            if not best:
                break
            gains, flight = gains + _SHARES[best] * change, flights.only(best)
            gain += rehearsal.gain(best) / steps.episode_length

        # An unstable controller can still beat the teacher, while the gate keeps catching it. No
        # small step mends it.
        caught = np.mean(steps.sources[steps.ago == 0] == Source.TEACHER) > _CAUGHT
        if caught and not gain and rehearsal.growth[0] > _UNSTABLE:
            back = controller.teacher - gains
            rehearsal, _ = self._rehearsed(plan, gains, back, steps.episode_length)
            if best := rehearsal.choice(self.criterion):
                return Found(replace(controller, gains=gains + _SHARES[best] * back), retreat=True)
        return Found(replace(controller, gains=gains), gain)

    def _rehearsed(
        self, plan: _Plan, gains: Array, change: Array, episode_length: int
    ) -> tuple[Rehearsal, Flights]:
        stretches, candidates = plan.replay.stretches, gains + np.multiply.outer(_SHARES, change)
        flights = plan.replay.fly(candidates)
        inside = self.limits.contains(stretches.record.following) & stretches.live
        failed = (inside & ~self.limits.contains(flights.following)).sum(axis=0) > 0
        returns = episode_length * stretches.mean_rewards(flights)
        return Rehearsal(returns, failed, plan.growth(candidates)), flights

    def _plan(
        self,
        controller: Controller,
        steps: Transitions,
        home: Home,
        sigma: float,
        radius: float,
        rng: np.random.Generator,
    ) -> _Plan:
        """Newton's steps if a quadratic model fits, else ascent on a smooth one, else a shift."""
        likeness = _likeness(controller, steps, sigma)
        relevance = np.maximum(likeness, _FADING**steps.ago)
        weights = controller.regions.weights(steps.histories) * relevance[:, None]
        costs = restraint(steps, relevance, home, sigma)
        # While the gate holds the controller back, it must not run further ahead of the evidence.
        unit = sigma * min(1, likeness[steps.ago == 0].mean() / _CAUGHT_UP) ** 2

        quadratic = fit_quadratic(steps, weights, costs) if steps.test_slopes else None
        if steps.test_slopes and (quadratic is None or len(controller.regions) > 1):
            wide = np.maximum(relevance, _SMOOTH_RELEVANCE)
            smooth = fit_smooth(steps, wide * without_jumps(steps, relevance), rng)
            if smooth.errors[-1] < _UNEXPLAINED and (quadratic is None or _is_bent(smooth)):
                whole = Stretches(steps, wide, controller, min(self.horizon, steps.episode_length))
                bent = SmoothReplay(whole, controller, smooth, costs)
                step = unit * radius * _ASCENT_STEP
                propose = partial(ascent, replay=bent, regions=controller.regions, radius=step)
                return _Plan(bent, _ASCENT_ROUNDS, propose)

        horizon = min(self.horizon, steps.episode_length // _PARTS + 1)
        stretches = Stretches(steps, relevance, controller, horizon)
        replay = Replay(stretches, controller, quadratic or fit_first_order(steps, weights))
        if quadratic:
            propose = partial(newton_step, replay=replay, radius=unit * radius / _NEWTON_ROUNDS)
            return _Plan(replay, _NEWTON_ROUNDS, propose, partial(replay.growth, rng=rng))
        # A line holds only as far as the noise probed it, around where it was fitted.
        probed = unit * min(3 * radius, _PROBED)
        pull = _PULL * np.outer(_lead(controller, steps), np.eye(1, steps.histories.shape[1]))
        return _Plan(replay, 1, lambda gains, flight: shift(gains, flight, replay, probed) - pull)


def _is_bent(smooth: SmoothEnsemble) -> bool:
    """Whether linear dynamics err mostly through their shape, and not through noise."""
    return bool(smooth.errors[:-1].sum() < _BENT * smooth.linear_errors[:-1].sum())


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
