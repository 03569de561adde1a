"""Exact nearest-neighbour queries, one state at a time.

Each search first finds every row that may be the nearest once rounding is allowed for: nearly
always just one. Both then settle between those with the same operations in the same order, so the
answer does not depend, to the last bit, on which search ran.
"""

import math
from abc import ABC, abstractmethod
from typing import TypeVar

import numpy as np

from prsrl_ros.learning.experience import Array, Indices, Mask

FEW = 2000
"""Up to this many points one product is quicker than a tree, and needs nothing but NumPy."""

_FARTHEST = 1e150  # beyond this, squares overflow
_Distance = TypeVar("_Distance", float, Array)


class Search(ABC):
    """Over the points `states / scales`, shape (N, n)."""

    def __init__(self, states: Array, scales: Array) -> None:
        self._states, self._scales = states, scales

    def nearest(self, state: Array) -> tuple[float, int]:
        """The distance to the first of the nearest rows, and that row; else `(inf, -1)`."""
        point = state / self._scales
        if not (len(self._states) and math.hypot(*point.tolist()) < _FARTHEST):
            return math.inf, -1
        rows = self._shortlist(point)
        gaps = self._states.take(rows, axis=0) / self._scales - point
        squares = np.add.accumulate(gaps * gaps, axis=1)[:, -1]  # unlike a sum, in a fixed order
        first = squares.argmin()
        return math.sqrt(squares[first]), rows.item(first)

    def beyond(self, states: Array, radius: float) -> Mask:
        """For each of `states`, shape (T, n), whether the nearest row is further than `radius`."""
        return np.array([self.nearest(state)[0] > radius for state in states], dtype=bool)

    @abstractmethod
    def _shortlist(self, point: Array) -> Indices:
        """The rows that may be the nearest, in ascending order."""


class FlatSearch(Search):
    """One product of a matrix and a vector, over all the points."""

    def __init__(self, states: Array, scales: Array) -> None:
        super().__init__(states, scales)
        points = states / scales
        self._centre = points.sum(axis=0) / max(len(points), 1)
        self._columns = np.ascontiguousarray((points - self._centre).T)
        self._halves = (self._columns**2).sum(axis=0) / 2
        self._largest = float(self._halves.max(initial=0))

    def _shortlist(self, point: Array) -> Indices:
        offset = point - self._centre
        gaps = self._halves - offset.dot(self._columns)  # half the squares, less a constant
        margin = 1e-9 * (self._largest + offset.dot(offset))
        return (gaps <= gaps[gaps.argmin()] + margin).nonzero()[0]


class TreeSearch(Search):
    """SciPy's k-d tree, with the options that suit states along a trajectory."""

    def __init__(self, states: Array, scales: Array) -> None:
        from scipy.spatial import cKDTree

        super().__init__(states, scales)
        self._tree = cKDTree(states / scales, leafsize=32, balanced_tree=False, compact_nodes=False)

    def beyond(self, states: Array, radius: float) -> Mask:
        """One call settles all but those at the very edge."""
        distances, _ = self._tree.query(states / self._scales, distance_upper_bound=_reach(radius))
        beyond: Mask = distances > radius
        doubtful = np.isfinite(distances) & (_reach(distances) > radius)
        beyond[doubtful] = super().beyond(states[doubtful], radius)
        return beyond

    def _shortlist(self, point: Array) -> Indices:
        distances, rows = self._tree.query(point, k=2)
        first, second = distances.tolist()
        reach = _reach(first)
        if second > reach:
            return rows[:1]
        if reach == math.inf:
            return np.arange(len(self._states))
        return np.union1d(rows, self._tree.query_ball_point(point, reach))


def _reach(distance: _Distance) -> _Distance:
    """Well beyond anything that rounding could make of a distance."""
    return distance * 1.0001 + 1e-18


def make_search(states: Array, scales: Array) -> Search:
    return (FlatSearch if len(states) <= FEW else TreeSearch)(states, scales)
