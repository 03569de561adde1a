"""The log of experience, and the histories that the model and the correction read from it.

A frame is (state, advice, the action that led there). A history is the latest frames, newest first.
Before a start or a gap, the plant is taken to have been at rest.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prsrl_ros.learning.experience import Array, Episode, Indices, Mask, Source
from prsrl_ros.learning.guided import constants as c


@dataclass(frozen=True, kw_only=True)
class Log:
    """N steps, oldest first. A `valid` row leads to the next, and earns its reward on the way."""

    frames: Array  # (N, n + 2m)
    rewards: Array  # (N,)
    draws: Array  # (N, m), the white noise behind the exploration; zero where there was none
    valid: Mask
    starts: Mask  # the first steps after a reset
    episodes: Indices  # each row's, counted from 1
    alone: Mask  # in episodes that the teacher drove alone
    safe: Mask  # in episodes that neither failed nor were dropped
    recorded: Mask  # not flown by this run
    stale: Mask  # from before the plant changed

    @classmethod
    def empty(cls, state_size: int, action_size: int) -> "Log":
        return cls(
            frames=np.empty((0, state_size + 2 * action_size)),
            rewards=np.empty(0),
            draws=np.empty((0, action_size)),
            episodes=np.empty(0, dtype=np.int64),
            **dict.fromkeys(
                ("valid", "starts", "alone", "safe", "recorded", "stale"), np.empty(0, dtype=bool)
            ),
        )

    def extended(
        self, episode: Episode, *, safe: bool, noise_memory: float = 0.0, recorded: bool = False
    ) -> "Log":
        """An episode's last step is left out, as plants pay bonuses and penalties there."""
        advice, steps = episode.known_advice, len(episode)
        heard = np.isfinite(advice.sum(axis=1))
        advice = np.nan_to_num(advice)
        ours = episode.by(Source.TEACHER) | episode.by(Source.LEARNER)
        valid = ours & heard & np.append(heard[1:], False) & ~episode.switches
        earlier = np.where(_previous(valid)[:, None], _previous(episode.actions), advice)
        noise = episode.noise if episode.noise.size else np.zeros_like(advice)
        explored = (noise * _previous(noise) != 0).any(axis=1, keepdims=True)
        new = Log(
            frames=np.hstack([episode.states[:-1], advice, earlier]),
            rewards=episode.rewards,
            draws=(noise - noise_memory * _previous(noise)) * explored,
            valid=valid,
            starts=(np.arange(steps) == 0) & episode.after_reset,
            episodes=np.full(steps, self.episodes.max(initial=0) + 1),
            alone=np.full(steps, not episode.by(Source.LEARNER).any()),
            safe=np.full(steps, safe and not episode.failed),
            recorded=np.full(steps, recorded),
            stale=np.zeros(steps, dtype=bool),
        )
        old = replace(self, stale=self.stale | episode.changed)
        joined = {
            f.name: np.concatenate([vars(old)[f.name], vars(new)[f.name]]) for f in fields(Log)
        }
        return Log(**joined)._thinned()

    def _thinned(self) -> "Log":
        """Keep the latest steps, the first that explored this plant, and the teacher's latest."""
        explored = self.valid & ~self.alone & ~self.stale
        kept = _latest(self.valid, c.LATEST_STEPS) | _latest(
            self.valid & self.alone, c.TEACHER_STEPS
        )
        kept |= explored & (explored.cumsum() <= c.FIRST_EXPLORED_STEPS)
        whole = replace(self, valid=kept)
        return Log(**{f.name: vars(whole)[f.name][kept | _previous(kept)] for f in fields(Log)})

    @property
    def action_size(self) -> int:
        return self.draws.shape[1]

    @property
    def state_size(self) -> int:
        return self.frames.shape[1] - 2 * self.action_size

    @cached_property
    def rows(self) -> Indices:
        return np.flatnonzero(self.valid)

    @cached_property
    def ages(self) -> Indices:
        """For each row, how many steps led to it since a start or a gap."""
        index = np.arange(len(self.valid))
        return index - np.maximum.accumulate(np.where(_previous(self.valid), 0, index))

    @cached_property
    def left(self) -> Indices:
        """For each row, how many steps follow before an end or a gap."""
        index = np.arange(len(self.valid))
        return np.minimum.accumulate(np.where(self.valid, len(index), index)[::-1])[::-1] - index

    @cached_property
    def usual_run(self) -> int:
        """How long the unbroken run is in which a usual step lies."""
        return int(np.median((self.ages + self.left)[self.rows]))

    @cached_property
    def usual_length(self) -> int:
        """The valid steps of a usual episode."""
        counts = np.unique(self.episodes[self.rows], return_counts=True)[1]
        return int(np.median(np.repeat(counts, counts)))

    def latest(self, episodes: int, steps: int = 0) -> Mask:
        """The valid rows of this run's latest `episodes` on this plant, or its latest `steps`."""
        own = self.valid & ~self.recorded & ~self.stale
        return own & ((self.episodes > self.episodes[-1] - episodes) | _latest(own, steps))

    def histories(self, signals: Array, rows: Indices, length: int) -> Array:
        """From `signals` (N, k), the histories at `rows` (...), shape (..., length, k)."""
        rows = rows[..., None]
        return signals[rows - np.minimum(np.arange(length), self.ages[rows])]

    @cached_property
    def weights(self) -> Array:
        """How much each row counts: little if it is stale, or its actions are far from today's."""
        actions = self.frames[:, -self.action_size :]
        recent = self.valid & (self.episodes > self.episodes[-1] - c.LATEST_EPISODES)
        centre, variance = actions[recent].mean(axis=0), actions[recent].var(axis=0) + 1e-12
        weights = np.where(self.stale, c.STALE_WEIGHT, 1.0)
        for episode in np.unique(self.episodes[self.valid & ~recent]):
            own = self.valid & (self.episodes == episode)
            distance = np.mean((actions[own].mean(axis=0) - centre) ** 2 / variance)
            weights[own] *= max(np.exp(-c.LOCALITY * max(distance - 0.7, 0)), 1e-6)
        return weights

    @property
    def richness(self) -> float:
        weights = self.weights[self.rows]
        effective = float(weights.sum() ** 2 / (weights @ weights))
        steps = min(effective, c.NEAR_EPISODES * self.usual_length)
        return steps / (self.state_size + self.action_size)


def lag_basis(depth: int, span: int) -> Array:
    """Rows that pick the latest `depth` frames, and average the others up to `span` in bins."""
    bins = min(c.MOST_BINS, max(span - depth + 1, 0) // 2)
    edges = np.unique(np.r_[0 : depth + 1, np.linspace(depth, span, bins + 1).round()])
    inside = (np.arange(edges[-1]) >= edges[:-1, None]) & (np.arange(edges[-1]) < edges[1:, None])
    return inside / inside.sum(axis=1, keepdims=True)


def _previous(rows: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([np.zeros_like(rows[:1]), rows[:-1]])


def _latest(mask: Mask, count: int) -> Mask:
    return mask & (mask[::-1].cumsum()[::-1] <= count)
