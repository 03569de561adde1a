"""Where the teacher keeps the plant, and what it earns there."""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.task import Box

_ROOM = 60.0  # spreads, at least, between the centre and a limit
_FLOOR = 0.7  # of the range of the teacher's rewards, below their least


@dataclass(frozen=True, kw_only=True)
class Home:
    centre: Array  # (n,), the mean state
    spread: Array  # (n,), how far each entry strays; less, where a limit is near
    reward_floor: float  # an action that pays less did harm

    @classmethod
    def of(cls, log: Log, limits: Box) -> "Home":
        centre, rewards = log.states[log.valid].mean(axis=0), log.rewards[log.demonstrated]
        spread = spreads(log)
        room = np.minimum(centre - limits.low, limits.high - centre)
        return cls(
            centre=centre,
            spread=np.minimum(spread, np.maximum(room, spread) / _ROOM),
            reward_floor=float(rewards.min() - _FLOOR * np.ptp(rewards)),
        )


def spreads(log: Log) -> Array:
    """Each entry's standard deviation, or for one that never moved, a share of its size."""
    states = log.states[log.valid]
    spread, size = states.std(axis=0), np.abs(states).max(axis=0)
    return np.where(spread > 1e-6 * size, spread, 0.05 * np.where(size > 0, size, 1.0))
