"""Exact nearest-neighbour queries, one state at a time.

Each search first finds every row that may be the nearest once rounding is allowed for: nearly
always just one. All then settle between those with the same operations in the same order, so the
answer does not depend, to the last bit, on which search ran.
"""

import math
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from prsrl_ros.accelerate import accelerated, has_accelerator
from prsrl_ros.learning.experience import Array, Indices

Singles = NDArray[np.float32]

FEW = 2000
"""Up to this many points need no tree, and so nothing but NumPy."""

_WIDTH = 32  # points in a leaf, and children of a node
_SAMPLE = 2000  # points that choose the axes
_CHUNK = 8192  # points that are converted at a time, to bound the memory
_TWO_NEAREST = np.array([1, 2])
_FARTHEST = 1e150  # beyond this, squares overflow


class Search(Protocol):
    def nearest(self, state: Array) -> tuple[float, int]:
        """The distance to the first of the nearest rows, and that row; else `(inf, -1)`."""


def make_search(states: Array, scales: Array) -> Search:
    """The fastest search that can run here, over the points `states / scales`, shape (N, n)."""
    if len(states) <= FEW:
        return FlatSearch(states, scales)
    return (BoxSearch if has_accelerator() else ScipySearch)(states, scales)


class FlatSearch:
    """One product of a matrix and a vector, over all the points."""

    def __init__(self, states: Array, scales: Array) -> None:
        self._scales, self._points = scales, states / scales
        self._centre = self._points.sum(axis=0) / max(len(states), 1)
        self._columns = np.ascontiguousarray((self._points - self._centre).T)
        self._halves = (self._columns**2).sum(axis=0) / 2
        self._largest = float(self._halves.max(initial=0))

    def nearest(self, state: Array) -> tuple[float, int]:
        point = state / self._scales
        if not (len(self._points) and _is_sane(point.tolist())):
            return math.inf, -1
        offset = point - self._centre
        gaps = self._halves - offset.dot(self._columns)  # half the squares, less a constant
        rows = (gaps <= gaps.min() + 1e-9 * (self._largest + offset.dot(offset))).nonzero()[0]
        return _settled(point, self._points[rows], rows)


def _settled(point: Array, candidates: Array, rows: Indices) -> tuple[float, int]:
    squares = np.square(candidates - point).cumsum(axis=1)[:, -1]
    square, row = min(zip(squares.tolist(), rows.tolist(), strict=True))
    return math.sqrt(square), row


class ScipySearch:
    """SciPy's k-d tree, over points stored in the tree's own order, which suits the caches."""

    def __init__(self, states: Array, scales: Array) -> None:
        from scipy.spatial import cKDTree

        tree = partial(cKDTree, leafsize=_WIDTH, balanced_tree=False)
        self._order = tree(states / scales).indices.copy()
        points = states[self._order]
        points /= scales
        self._tree = tree(points)
        self._scales = scales

    def nearest(self, state: Array) -> tuple[float, int]:
        point = state / self._scales
        if not (len(self._order) and _is_sane(point.tolist())):
            return math.inf, -1
        places = self._shortlist(point)
        return _settled(point, self._tree.data[places], self._order[places])

    def _shortlist(self, point: Array) -> Indices:
        distances, places = self._tree.query(point, _TWO_NEAREST)
        first, second = distances.tolist()
        reach = _reach(first, 0.0)
        if second > reach:
            return places[:1]
        if reach == math.inf:
            return np.arange(len(self._order))
        return np.array(self._tree.query_ball_point(point, reach))


class BoxSearch:
    """A wide tree of bounding boxes in single precision, laid out for vector instructions.

    It lies along the points' principal axes, where boxes fit a trajectory closely. Nodes are
    numbered level by level, from the L leaves up to the root.
    """

    def __init__(self, states: Array, scales: Array) -> None:
        centre, axes = _frame(states[:: len(states) // _SAMPLE + 1] / scales)
        points = np.empty(states.shape, dtype=np.float32)
        for start in range(0, len(states), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            points[chunk] = (states[chunk] / scales - centre) @ axes
        order = _spatial_order(points)
        leaves = _grouped(points, order)  # (L, n, width)
        del points

        low = high = leaves
        lows, highs = [], []
        children: list[Indices] = []
        first = 0
        while not children or len(low) > 1:
            nodes = np.arange(len(low))
            children.append(first + nodes[::_WIDTH])
            first += len(low)
            low = _grouped(np.fmin.reduce(low, axis=2), nodes)
            high = _grouped(np.fmax.reduce(high, axis=2), nodes)
            lows.append(low)
            highs.append(high)
        boxes = np.concatenate(lows), np.concatenate(highs)  # (nodes, n, width) each
        # Any other kind of array would be compiled for, in the middle of a flight.
        exact = [np.require(array, np.float64, ["C", "W"]) for array in (states, scales)]
        self._tree = *exact, centre, axes, leaves, *boxes, np.concatenate(children), order
        self._scales = exact[1]

    def nearest(self, state: Array) -> tuple[float, int]:
        return _compiled_walk()(state / self._scales, *self._tree)


def _is_sane(point: Iterable[float]) -> bool:
    squares = 0.0
    for entry in point:
        squares += entry * entry
    return squares < _FARTHEST**2


def _reach(distance: float, query_norm: float) -> float:
    """How far away a point can seem in single precision, and yet be nearer than `distance`."""
    return distance * 1.0001 + query_norm * 1e-6 + 1e-18


def _frame(sample: Array) -> tuple[Array, Array]:
    """A centre, and a rotation with one common scale. Together they keep the order of distances."""
    if not len(sample):
        return np.zeros(sample.shape[1]), np.eye(sample.shape[1])
    centre = np.median(sample, axis=0)
    size = np.abs(sample - centre).max() or 1.0
    spread = (sample - centre) / size
    return centre, np.ascontiguousarray(np.linalg.eigh(spread.T @ spread)[1] / size)


def _spatial_order(points: Singles) -> Indices:
    """The order of a k-d tree: each aligned run of 2^i leaves lies in one compact cell."""
    order = np.arange(len(points))
    half = _WIDTH << (len(points) // _WIDTH).bit_length()
    while half >= _WIDTH:
        whole = len(points) - len(points) % (2 * half)
        for cells in (order[:whole].reshape(-1, 2 * half), order[None, whole:]):
            if cells.size > half:
                sample = points[cells[:, :: cells.shape[1] // 16].T]
                widest = sample.var(axis=0).argmax(axis=1)
                ranks = np.argpartition(points[cells, widest[:, None]], half, axis=1)
                cells[:] = np.take_along_axis(cells, ranks, axis=1)
        half //= 2
    return order


def _grouped(rows: Singles, order: Indices) -> Singles:
    """`rows[order]` in groups, shape (groups, n, width). NaN fills up the last group."""
    groups = np.full((-(-len(rows) // _WIDTH), rows.shape[1], _WIDTH), np.nan, dtype=np.float32)
    for place in range(_WIDTH):
        members = order[place::_WIDTH]
        groups[: len(members), :, place] = rows[members]
    return groups


@cache
def _compiled_walk() -> Callable[..., tuple[float, int]]:
    return accelerated(_walk, _is_sane, _reach, _square)


def _square(point: Array, other: Array, scales: Array) -> float:
    total = 0.0
    for entry in range(len(scales)):
        gap = other[entry] / scales[entry] - point[entry]
        total += gap * gap
    return total


def _walk(
    point: Array,
    states: Array,
    scales: Array,
    centre: Array,
    axes: Array,
    leaves: Singles,
    low: Singles,
    high: Singles,
    first_child: Indices,
    order: Indices,
) -> tuple[float, int]:
    """Depth first, nearest box first. Gaps are squared, and a comparison with NaN is false."""
    if not _is_sane(point):
        return math.inf, -1
    size = len(point)
    query = np.empty(size, dtype=np.float32)
    norm = 0.0
    for axis in range(size):
        along = 0.0
        for entry in range(size):
            along += (point[entry] - centre[entry]) * axes[entry, axis]
        query[axis] = along
        norm += along * along
    norm = math.sqrt(norm)

    found = [(np.float32(0), 0) for _ in range(0)]
    limit = math.inf
    gaps = np.empty(_WIDTH, dtype=np.float32)
    nodes = np.empty(8 * _WIDTH, dtype=np.int64)  # a stack, enough for eight levels
    bounds = np.empty(8 * _WIDTH, dtype=np.float32)
    nodes[0], bounds[0] = len(leaves) + len(low) - 1, 0
    top = 1 if len(leaves) else 0
    while top:
        top -= 1
        node = nodes[top]
        if bounds[top] > limit:
            continue
        for place in range(_WIDTH):
            gaps[place] = 0
        if node < len(leaves):
            for axis in range(size):
                x, row = query[axis], leaves[node, axis]
                for place in range(len(row)):
                    gap = row[place] - x
                    gaps[place] += gap * gap
            for place in range(_WIDTH):
                if gaps[place] <= limit:
                    found.append((gaps[place], node * _WIDTH + place))
                    limit = min(limit, _reach(math.sqrt(gaps[place]), norm) ** 2)
        else:
            node -= len(leaves)
            for axis in range(size):
                x, lows, highs = query[axis], low[node, axis], high[node, axis]
                for place in range(len(lows)):
                    outside = np.maximum(lows[place] - x, x - highs[place])
                    gap = np.maximum(outside, np.float32(0))  # unlike max, it keeps NaN
                    gaps[place] += gap * gap
            bottom = top
            for place in range(_WIDTH):
                if gaps[place] <= limit:
                    nodes[top], bounds[top] = first_child[node] + place, gaps[place]
                    if top > bottom and bounds[top - 1] < bounds[top]:
                        nodes[top], nodes[top - 1] = nodes[top - 1], nodes[top]
                        bounds[top], bounds[top - 1] = bounds[top - 1], bounds[top]
                    top += 1

    least, nearest = math.inf, -1
    for rough, position in found:
        if rough <= limit:
            case = order[position]
            square = _square(point, states[case], scales)
            if square < least or (square == least and case < nearest):
                least, nearest = square, case
    return math.sqrt(least), nearest
