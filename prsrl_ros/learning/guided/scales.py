"""What the log says of the sizes of things."""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.standardiser import Standardiser


@dataclass(frozen=True, kw_only=True)
class Scales:
    frames: Standardiser  # advice and actions share their centres and spreads
    room: Array  # (n,), in spreads: the unit by which steps and noise may move each entry
    roughness: float  # the RMS change of the teacher's actions in a step
    reward: float  # the size of the teacher's mean reward

    @classmethod
    def of(cls, log: Log) -> "Scales":
        """Spreads are the larger of those under the teacher and in all safe steps."""
        n, m = log.state_size, log.action_size
        safe = log.valid & log.safe if (log.valid & log.safe).any() else log.valid
        alone = safe & log.alone if (safe & log.alone).any() else safe
        signals = log.frames[:, : n + m]
        centre = signals[safe].mean(axis=0)
        spread = np.maximum(*(Standardiser.of(signals[x], still=0.0).spread for x in (safe, alone)))
        least = c.LEAST_STATE_SPREAD * np.abs(centre[:n])
        spread[:n] = np.where(spread[:n] > 0, spread[:n], np.maximum(least, c.LEAST_STATE_SPREAD))
        spread[n:] = spread[n:].clip(min=c.LEAST_ACTION_SPREAD)

        rows = np.flatnonzero(alone)
        changes = signals[rows + 1, n:] - signals[rows, n:]
        return cls(
            frames=Standardiser(np.r_[centre, centre[n:]], np.r_[spread, spread[n:]]),
            room=np.maximum(least / spread[:n], 1),
            roughness=max(float(np.sqrt(np.mean(changes**2))), c.LEAST_ROUGHNESS),
            reward=abs(float(log.rewards[alone].mean())),
        )

    @property
    def actions(self) -> Standardiser:
        size = (len(self.frames.centre) - len(self.room)) // 2
        return Standardiser(self.frames.centre[-size:], self.frames.spread[-size:])
