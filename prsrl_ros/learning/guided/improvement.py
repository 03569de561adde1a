"""From the log to a better correction, and to the noise with which to try it."""

from dataclasses import dataclass, replace

import numpy as np

from prsrl_ros.learning.criteria import Criterion
from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.correction import Correction, Exploration
from prsrl_ros.learning.guided.history import Log, lag_basis
from prsrl_ros.learning.guided.model import Model, fit_model
from prsrl_ros.learning.guided.noise import affordable
from prsrl_ros.learning.guided.probe import probed
from prsrl_ros.learning.guided.replay import SINGLE, Replay, stretches
from prsrl_ros.learning.guided.reward import reward_of
from prsrl_ros.learning.guided.scales import Scales
from prsrl_ros.learning.guided.step import Objective, Trust, climbed, rehearsed
from prsrl_ros.learning.standardiser import Standardiser
from prsrl_ros.learning.task import Box, Task
from prsrl_ros.settings.guided import GuidedSettings


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What the last update found out."""

    responds: bool = False  # whether the noise is seen to move the plant
    delay: int = 0  # steps
    horizon: int = 0
    explained: float = 0.0  # of the reward's variance
    share: float = 0.0  # of the step, that passed its rehearsal


@dataclass(frozen=True)
class Improvement:
    settings: GuidedSettings
    task: Task
    criterion: Criterion

    def __call__(
        self,
        log: Log,
        scales: Scales,
        correction: Correction,
        noise: Exploration,
        radius: float,
        rng: np.random.Generator,
    ) -> tuple[Correction, Array, Findings]:
        """A correction within `radius` sigmas of this one, and factors (m,) for the noise."""
        settings, frames, actions = self.settings, scales.frames(log.frames), scales.actions

        # 1. What does the noise move, and how late?
        response = probed(log, frames)
        if not response.moved.any():
            return correction, np.full(len(noise.sizes), c.BLIND_GROWTH), Findings()

        # 2. Fit the plant, the teacher and the reward, in as much detail as the data bear.
        depth = int(np.clip(log.richness / c.RICHNESS_PER_LAG, 1, c.DEEPEST))
        span = settings.history + 1 if settings.history else int(1.4 * response.delay) + depth - 1
        basis = lag_basis(min(depth, span) if settings.history else depth, span)
        basis = np.pad(basis, ((0, 0), (0, max(len(correction.gains) - basis.shape[1], 0))))
        model = fit_model(log, frames, basis, min(depth, len(basis)), response, rng)
        reward = reward_of(log, frames, scales.frames, self.task)
        horizon = min(settings.horizon or _horizon(model, response.delay), log.usual_run)

        # 3. Replay the latest episodes, with small kicks so that no law relies on a calm plant.
        law, sigmas = _law(correction, scales, basis.shape[1]), noise.sizes / actions.spread
        roughest = (settings.roughness * scales.roughness / actions.spread).astype(SINGLE)
        most, ones = self.task.most_correction / actions.spread, np.ones(len(sigmas))
        bounds = Box(np.array([actions(-ones), -most]), np.array([actions(ones), most]))

        replayed = max(c.REPLAYED_STEPS, c.REPLAYED_DELAYS * response.delay)

        def objective(steps: int) -> Objective:
            usable, count = (
                log.latest(c.LATEST_EPISODES, replayed if replayed > c.REPLAYED_STEPS else 0),
                max(replayed // steps, 8),
            )
            first = stretches(log, usable, steps, count, c.MEMBERS, rng)
            replay = Replay(log, frames, model, first, steps, bounds)
            if self.task.rules:  # as they held in the record
                *allowed, barred = self.task.rules.bounds(log.frames[replay.rows, : log.state_size])
                replay.obey(Box(*(actions(self.task.actions.to_unit(x)) for x in allowed)), barred)
            kicks = c.KICK * sigmas * rng.standard_normal((*replay.rows.shape, len(sigmas)))
            kicks += c.LOAD * sigmas * rng.standard_normal((*first.shape, len(sigmas)))
            return Objective(log, replay, reward, law, kicks.astype(SINGLE), roughest)

        # 4. Climb, and rehearse on stretches four times as long.
        riches = min(log.richness / max(response.delay / c.SLOW, 1) / c.RICH, 1.0)
        goals = log.histories(
            frames * np.pad(~model.moved, (0, 2 * len(ones))), log.rows[::5], basis.shape[1]
        )
        trust = Trust(
            fence=_fence(log, scales, self.task.soft_limits),
            goals=goals.reshape(len(goals), -1),
            states=radius * c.STATE_RADIUS * scales.room,
            actions=radius * riches * np.maximum(sigmas, c.LEAST_STEP_UNIT),
            gains=min(2 * riches, 1.0) ** 4,
        )
        short, long = objective(horizon), objective(min(4 * horizon, log.usual_run))
        findings = Findings(
            responds=True, delay=response.delay, horizon=horizon, explained=reward.explained
        )
        if not np.isfinite(short.slopes.sum() + long.slopes.sum()):
            return correction, ones, findings
        change = climbed(short, law, basis, trust)
        share = rehearsed(long, law, change, self.criterion, log.usual_run)
        law = law + share * change

        # 5. Bound the correction by what the replay needed, and price the noise.
        if share:
            needed = np.abs(long.replay.fly(law).corrections * long.replay.live[..., None])
            needed = np.median(needed.max(axis=(0, 2)), axis=0)
            bound = np.fmin(
                np.fmax(c.HEADROOM * needed * actions.spread, 0.8 * correction.bound),
                self.task.most_correction,
            )
            correction = _correction(law, scales, bound)
        return (
            correction,
            affordable(log, long, law, noise, scales, rng),
            replace(findings, share=share),
        )


def _fence(log: Log, scales: Scales, soft_limits: Box) -> Box:
    """In spreads: a little beyond the safe states, and short of the soft limits."""
    n, safe = log.state_size, log.valid & (log.safe if log.safe.any() else True)
    scaler = Standardiser(scales.frames.centre[:n], scales.frames.spread[:n])
    seen, beyond = scaler(log.frames[safe, :n]), c.FENCE * scales.room
    low, high = (c.SOFT_MARGIN * scaler(x) for x in (soft_limits.low, soft_limits.high))
    return Box(
        np.maximum(seen.min(axis=0) - beyond, low), np.minimum(seen.max(axis=0) + beyond, high)
    )


def _horizon(model: Model, delay: int) -> int:
    """Twice the time in which the teacher alone absorbs nine tenths of a kick's effect."""
    mean = Model(model.from_history.mean(axis=0), model.from_action.mean(axis=0), model.moved)
    sums = mean.kicked(c.HORIZONS[1]).cumsum(axis=0)
    absorbed = (sums < 0.9 * sums[-1]).sum(axis=0).max()
    return max(int(np.clip(2 * absorbed, *c.HORIZONS)), 4 * delay)


def _law(correction: Correction, scales: Scales, length: int) -> Array:
    """The correction in standardised units, on `length` frames."""
    frames, gains = scales.frames, correction.gains
    offset = correction.offset + frames.centre @ gains.sum(axis=0)
    gains = np.pad(gains * frames.spread[:, None], ((0, length - len(gains)), (0, 0), (0, 0)))
    return np.vstack([*gains, offset, correction.start]) / scales.actions.spread


def _correction(law: Array, scales: Scales, bound: Array) -> Correction:
    frames, law = scales.frames, law * scales.actions.spread
    gains = law[:-2].reshape(-1, len(frames.spread), law.shape[1]) / frames.spread[:, None]
    offset = law[-2] - frames.centre @ gains.sum(axis=0)
    return Correction(gains=gains, offset=offset, start=law[-1], bound=bound)
