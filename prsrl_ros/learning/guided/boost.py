"""A gain on the advice, searched on real returns, for plants that no smooth model can speak for.

A teacher that switches modes may wait for ever if a small offset keeps it from its waypoint. A
gain on its advice leaves every point at which it comes to rest where it was.
"""

from dataclasses import dataclass, replace

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.correction import Correction
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.ridge import FAINT, LinearFit

_RARE = 0.03  # of the steps
_LATEST = 60  # episodes
_POWERS = np.array([1, 2])
_OPTIMISM = 0.3  # about a level that has been tried once
_FAILURE = 2.0  # what one costs, beside ranks that go from 0 to 1


def switching(log: Log, rest: Array) -> float:
    """The share of the advice's changes that lies in rare jumps which the state does not explain.

    A stop, which is a jump to or from `rest`, is no mode.
    """
    n, m = log.state_size, log.action_size
    advice = log.frames[:, n : n + m]
    moving = (advice != rest).any(axis=1)
    rows = log.rows[moving[log.rows] & moving[log.rows + 1]]
    changes = ((advice[rows + 1] - advice[rows]) ** 2).sum()
    if not changes > 0:
        return 0.0
    causes = np.hstack([log.frames[rows, : n + m], log.frames[rows + 1, :n]])
    expected = LinearFit.of(causes, advice[rows + 1], penalty=FAINT)(causes).clip(-1, 1)
    misses = np.sort(((advice[rows + 1] - expected) ** 2).sum(axis=1))
    return float(misses[-int(_RARE * len(rows)) - 1 :].sum() / changes)


@dataclass(frozen=True, kw_only=True)
class Boost:
    """The gain is BOOST_STEP to the power of a level. Level 0 is the teacher."""

    level: int = 0  # of the candidate
    highest: int = c.BOOST_LEVELS  # that is not too rough
    tried: tuple[tuple[int, float, bool], ...] = ()  # an episode's level, return and failure

    def after(self, level: int, total: float, *, failed: bool, rough: bool = False) -> "Boost":
        """`rough` says that one level more would be too rough."""
        tried = (*self.tried, (level, total, failed))[-_LATEST:]
        return replace(
            self, tried=tried, highest=min(self.highest, level) if rough else self.highest
        )

    def chosen(self) -> "Boost":
        """Climb while that does no clear harm; then the best level by a parabola through ranks."""
        levels, totals, failed = np.array(self.tried, dtype=float).T
        merits = totals.argsort().argsort() / len(totals) - _FAILURE * failed
        top = int(levels.max())
        if top < self.highest and (not top or merits[levels == top].max() >= np.median(merits)):
            return replace(self, level=top + 1)
        options = np.arange(min(top, self.highest) + 1)
        fit = LinearFit.of(levels[:, None] ** _POWERS, merits[:, None], penalty=0.02)
        counts = np.bincount(levels.astype(np.int64))[options]
        hopes = fit(options[:, None] ** _POWERS)[:, 0] + _OPTIMISM / np.sqrt(counts + 0.5)
        return replace(self, level=int(hopes.argmax()))

    def correction(self, log: Log, rest: Array, most: Array) -> Correction:
        """Only advice that passes through `rest` is boosted; the rest may be holding a load."""
        n, m = log.state_size, log.action_size
        advice = log.frames[log.valid, n : n + m]
        passes = (advice.min(axis=0) <= rest) & (rest <= advice.max(axis=0))
        extra = (c.BOOST_STEP**self.level - 1) * passes
        gains = np.vstack([np.zeros((n, m)), np.diag(extra), np.zeros((m, m))])[None]
        return Correction(gains=gains, offset=-extra * rest, start=np.zeros(m), bound=most)
