"""The case base B of definition 2.2: remembered states, with exact nearest-neighbour queries."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from prsrl_ros.learning.experience import Array, Indices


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
    def tree(self) -> cKDTree:
        return cKDTree(self.states / self.scales, leafsize=32, balanced_tree=False)

    def nearest(self, state: Array) -> tuple[float, int]:
        """The distance to the nearest case and its index, or `(inf, -1)` if there is none."""
        try:
            distance, index = self.tree.query(state / self.scales)
        except ValueError:  # the state is not finite
            return math.inf, -1
        return (distance, int(index)) if distance < math.inf else (math.inf, -1)

    def used(self, cases: Indices, decay: float) -> "CaseBase":
        """Age every use count by `decay`, then count one use for each of `cases` that is not -1."""
        counts = np.bincount(cases[cases >= 0], minlength=len(self))
        return replace(self, uses=decay * self.uses + counts)

    def extended(self, states: Array, actions: Array, values: Array) -> "CaseBase":
        """Add cases. They start at the mean use count, or a full base would evict them at once."""
        uses = np.full(len(states), self.uses.mean() if len(self) else 1.0)
        return replace(
            self,
            states=np.concatenate([self.states, states]),
            actions=np.concatenate([self.actions, actions]),
            values=np.concatenate([self.values, values]),
            uses=np.concatenate([self.uses, uses]),
        )

    def evicted(self, capacity: int) -> "CaseBase":
        """Keep the `capacity` most used cases; of equals, the newer."""
        if len(self) <= capacity:
            return self
        keep = np.sort(np.argsort(self.uses, kind="stable")[-capacity:])
        return replace(
            self,
            states=self.states[keep],
            actions=self.actions[keep],
            values=self.values[keep],
            uses=self.uses[keep],
        )
