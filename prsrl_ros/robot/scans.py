"""Distances from range sensors, where infinity and NaN have a meaning (REP 117)."""

import math
from typing import Any, NamedTuple

import numpy as np

from prsrl_ros.learning.experience import Array

_LIMITS = {"ranges": ("range_min", "range_max"), "range": ("min_range", "max_range")}


def reach(message: Any, field: str) -> tuple[float, float] | None:
    """The least and the most that `field` can measure, if it holds a range sensor's readings."""
    names = _LIMITS.get(field)
    if names and hasattr(message, names[1]):
        least, most = (float(getattr(message, name)) for name in names)
        return (least, most) if 0 <= least < most < math.inf else None
    return None


def distances(readings: Array, least: float, most: float) -> Array:
    """A beam with no valid return saw nothing within reach. Minus infinity is too near."""
    if np.isnan(readings).all():
        raise ValueError("every beam is NaN")
    measured = (readings >= least) & (readings <= most) & (readings > 0)
    return np.where(measured, readings, np.where(readings == -math.inf, least, most))


class Scan(NamedTuple):
    angles: Array
    readings: Array
    least: float
    most: float

    @classmethod
    def of(cls, message: Any) -> "Scan":
        if not (limits := reach(message, "ranges")):
            raise ValueError(f"its range is {message.range_min:g} to {message.range_max:g}")
        readings = np.asarray(message.ranges, dtype=np.float64)
        angles = message.angle_min + message.angle_increment * np.arange(len(readings))
        return cls(angles, readings, *limits)

    def nearest(self, start: float = -math.pi, end: float = math.pi) -> float:
        """In the sector from `start` anticlockwise to `end`, which may span the scan's seam."""
        if max(abs(start), abs(end)) > math.tau + 1e-3:
            raise ValueError("a sector's angles are in radians")
        width = end - start if end >= start else (end - start) % math.tau
        readings = self.readings[(self.angles - start + 1e-6) % math.tau <= width + 2e-6]
        if not len(readings):
            raise ValueError("the scan has no beam in that sector")
        return float(distances(readings, self.least, self.most).min())
