"""How far the learner may move each action from the advice."""

from collections.abc import Sequence

import numpy as np

from prsrl_ros.learning.experience import Array, Mask
from prsrl_ros.robot.actions import ActionEntry, Kind

_SAME = 1e-6  # relative; a float32 field rounds the stop value


class Allowance:
    """Tells a stop and a slow-down from an action that only passes through zero.

    A stop is exact, and takes in every action. A slow-down shows in the speeds, whose corrections
    shrink with the fastest of them. Steering keeps its correction as long as the robot moves, and
    an effort keeps it whatever its size, since a small force may be holding a large load.
    """

    def __init__(self, entries: Sequence[ActionEntry]) -> None:
        def of(kind: Kind) -> Mask:
            return np.array([entry.kind is kind for entry in entries])

        self.most: Array = np.array([entry.max_correction for entry in entries])
        self.positions = of(Kind.POSITION)
        self._speeds, self._steering = of(Kind.SPEED), of(Kind.STEERING)
        self._reach = np.array([max(map(abs, entry.bounds)) for entry in entries])
        self._stop = np.array([entry.stop for entry in entries], dtype=float)  # NaN if none
        self._drives = ~self.positions
        self._paced = bool((self._speeds | self._steering).any())
        self._has_rest = self._drives.any() or not np.isnan(self._stop).all()

    def is_stop(self, advice: Array) -> bool:
        """Whether the advice is all zeros or the declared stop, positions aside."""
        if not self._has_rest:
            return False
        judged = self._drives if self._drives.any() else ~np.isnan(self._stop)
        declared = abs(advice - self._stop) <= _SAME * abs(self._stop)
        return bool(declared[judged].all() or (self._drives.any() and not advice[judged].any()))

    def may_rest(self, advice: Array) -> bool:
        """Whether a controller may fall silent after this advice. Any position can be held."""
        return not self._has_rest or self.is_stop(advice)

    def limit(self, advice: Array) -> Array:
        """The largest correction of each action, for advice of shape (..., m) that is no stop."""
        if not self._paced:
            return self.most
        pace = np.minimum(abs(advice) / self._reach, 1.0)
        speed = (pace * self._speeds).max(axis=-1, keepdims=True)
        turn = (pace * (self._speeds | self._steering)).max(axis=-1, keepdims=True)
        share = np.where(self._speeds, speed, np.where(self._steering, turn, 1.0))
        return self.most * share
