"""All that the learner may be told about a plant."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from prsrl_ros.learning.experience import Array, Mask
from prsrl_ros.learning.rules import Rulebook


@dataclass(frozen=True)
class Box:
    """Lower and upper bounds, each of shape (n,); infinite where there is none."""

    low: Array
    high: Array

    def contains(self, points: Array) -> Mask:
        """Whether each of `points`, shape (..., n), is inside. NaN is never inside."""
        inside: Any = ((points >= self.low) & (points <= self.high)).all(axis=-1)
        return inside

    def clip(self, points: Array) -> Array:
        return np.minimum(np.maximum(points, self.low), self.high)

    def to_unit(self, points: Array) -> Array:
        """Map a finite box onto [-1, 1]. The result may be `points` itself."""
        return points if self._is_unit else (points - self._centre) / self._radius

    def from_unit(self, points: Array) -> Array:
        """Map [-1, 1] back onto a finite box, clipping what lies outside."""
        return self.clip(points if self._is_unit else self._centre + self._radius * points)

    @cached_property
    def _is_unit(self) -> bool:
        return bool((self.low == -1).all() and (self.high == 1).all())

    @cached_property
    def _centre(self) -> Array:
        return (self.high + self.low) / 2

    @cached_property
    def _radius(self) -> Array:
        return (self.high - self.low) / 2


@dataclass(frozen=True, kw_only=True)
class Task:
    """The action bounds and, if the user gave them, the state's scales and limits."""

    actions: Box
    limits: Box  # leaving it is a failure
    soft_limits: Box  # outside it the teacher acts, and no state becomes a case
    scales: Array | None  # (n,), distances are Euclidean in state / scales
    max_correction: Array | None = None  # (m,), the most that an action may differ from the advice
    reward: Callable[[Array, Array], Array] | None = None
    """If the user stated it: the rewards (N,) for reaching states (N, n) by actions (N, m)."""
    rules: Rulebook = Rulebook()
    teachers: int = 1
    state_names: tuple[str, ...] = ()  # for events
    period_sec: float = 1.0

    @property
    def state_size(self) -> int:
        return len(self.limits.low)

    @property
    def action_size(self) -> int:
        return len(self.actions.low)

    @cached_property
    def most_correction(self) -> Array:
        """The same as `max_correction`, for actions that are scaled to [-1, 1]."""
        most = np.inf if self.max_correction is None else self.max_correction
        return 2 * np.minimum(most / (self.actions.high - self.actions.low), 1.0)
