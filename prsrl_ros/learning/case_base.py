"""The case base B of definition 2.2: remembered states, with exact nearest-neighbour queries."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from prsrl_ros.learning.experience import Array, Indices, Mask
from prsrl_ros.learning.neighbours import Search, make_search


@dataclass(frozen=True, kw_only=True)
class CaseBase:
    """An immutable set of N cases. Distances are Euclidean in `state / scales` (equation 1)."""

    states: Array  # (N, n)
    actions: Array  # (N, m)
    values: Array  # (N,)
    uses: Array  # (N,), how often each case was the nearest, older episodes counting less
    scales: Array  # (n,)

    @classmethod
    def empty(cls, scales: Array, action_size: int) -> "CaseBase":
        return cls(
            states=np.empty((0, len(scales))),
            actions=np.empty((0, action_size)),
            values=np.empty(0),
            uses=np.empty(0),
            scales=scales,
        )

    def __len__(self) -> int:
        return len(self.states)

    @cached_property
    def _search(self) -> Search:
        return make_search(self.states, self.scales)

    def nearest(self, state: Array) -> tuple[float, int]:
        """The distance to the nearest case and its index, or `(inf, -1)` if there is none.

        Of equally near cases, the oldest. The first query builds the index, which then travels
        with the base when it is sent to another process.
        """
        return self._search.nearest(state)

    def beyond(self, states: Array, radius: float) -> Mask:
        """Which of the finite `states`, shape (T, n), have no case within `radius`."""
        return self._search.beyond(states, radius)

    def revised(self, **arrays: Array) -> "CaseBase":
        """The same states with other `actions`, `values` or `uses`, and so the same index."""
        revised = replace(self, **arrays)
        if "_search" in vars(self) and not arrays.keys() & {"states", "scales"}:
            vars(revised)["_search"] = self._search
        return revised

    def used(self, cases: Indices, decay: float) -> "CaseBase":
        """Age every use count by `decay`, then count one use for each of `cases` that is not -1."""
        counts = np.bincount(cases[cases >= 0], minlength=len(self))
        return self.revised(uses=decay * self.uses + counts)

    def extended(
        self,
        states: Array,
        actions: Array,
        values: Array,
        credit: float = 1.0,
        capacity: int | None = None,
    ) -> "CaseBase":
        """Add cases, at `credit` times the mean use count. With none they are the first to go.

        With a `capacity` they are also evicted, without a second copy of the base.
        """
        uses = np.full(len(states), credit * (self.uses.mean() if len(self) else 1.0))
        kept = _most_used(np.concatenate([self.uses, uses]), capacity or len(self) + len(uses))
        return replace(
            self,
            states=_joined(self.states, states, kept),
            actions=_joined(self.actions, actions, kept),
            values=_joined(self.values, values, kept),
            uses=_joined(self.uses, uses, kept),
        )

    def evicted(self, capacity: int) -> "CaseBase":
        """Keep the `capacity` most used cases; of equals, the newer."""
        if len(self) <= capacity:
            return self
        return self.extended(self.states[:0], self.actions[:0], self.values[:0], capacity=capacity)


def _most_used(uses: Array, capacity: int) -> Indices:
    if len(uses) <= capacity:
        return np.arange(len(uses))
    least = np.partition(uses, -capacity)[-capacity]
    kept = uses > least
    kept[np.flatnonzero(uses == least)[kept.sum() - capacity :]] = True
    return np.flatnonzero(kept)


def _joined(old: Array, new: Array, rows: Indices) -> Array:
    """`np.concatenate([old, new])[rows]` for ascending rows, with no array in between."""
    joined, split = np.empty((len(rows), *old.shape[1:])), rows.searchsorted(len(old))
    old.take(rows[:split], axis=0, out=joined[:split], mode="clip")  # "raise" would buffer
    joined[split:] = new[rows[split:] - len(old)]
    return joined


def spaced(points: Array, radius: float) -> Indices:
    """The points, shape (T, n), that lie more than `radius` from every earlier one that is kept."""
    from scipy.spatial import cKDTree

    tree = cKDTree(points)
    covered = np.zeros(len(points), dtype=bool)
    kept = []
    for index, point in enumerate(points):
        if not covered[index]:
            kept.append(index)
            covered[tree.query_ball_point(point, radius)] = True
    return np.array(kept, dtype=np.int64)
