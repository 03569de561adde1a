"""A soft partition of the state space, split where one linear fit is not enough."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit

from prsrl_ros.learning.experience import Array, Indices, Mask
from prsrl_ros.learning.guided.regression import folds, moments

_MOST_REGIONS = 12
_SHARPNESS = 5.0  # of a border, in logits for one standard deviation of the states it divides
_WORTHWHILE = 0.1  # a split must remove this share of all held-out error
_ROWS_PER_FEATURE = 4  # on each side of a border
_LATEST = 4000  # rows that are searched


@dataclass(frozen=True, kw_only=True)
class Regions:
    """The J leaves of a tree of J - 1 soft borders."""

    borders: Array  # (J - 1, 1 + n), each gives a logit from (1, state)
    sides: Array  # (J, J - 1), the side of each border that a region is on: 1, -1, or 0 for both

    @classmethod
    def whole(cls, state_size: int) -> "Regions":
        return cls(borders=np.empty((0, 1 + state_size)), sides=np.empty((1, 0)))

    def __len__(self) -> int:
        return len(self.sides)

    def weights(self, histories: Array) -> Array:
        """How much each history (..., d) belongs to each region, shape (..., J). They sum to 1."""
        logits = histories[..., : self.borders.shape[1]] @ self.borders.T
        either, below = self._paths
        return np.exp(log_expit(logits) @ either - logits @ below)

    def back(self, histories: Array, worth: Array) -> Array:
        """What each history's entries are worth, given the `worth` (..., J) of its weights."""
        size, (either, below) = self.borders.shape[1], self._paths
        logits, worth = histories[..., :size] @ self.borders.T, worth * self.weights(histories)
        back = np.zeros_like(histories)
        back[..., :size] = (worth @ either.T * expit(-logits) - worth @ below.T) @ self.borders
        return back

    def refined(self, features: Array, targets: Array, floor: float) -> tuple["Regions", Indices]:
        """Split while that helps a linear fit of `targets` (N, q) to `features` (N, p).

        The features begin as a history does, and a mean squared error of `floor` is negligible.
        Also returns the old region that each new one lies in.
        """
        features, targets = features[-_LATEST:], targets[-_LATEST:]
        regions, parents = self, list(range(len(self)))
        offers: dict[int, _Offer] = {}
        while len(regions) < _MOST_REGIONS:
            member = regions.weights(features).argmax(axis=1)
            for j in set(range(len(regions))) - set(offers):
                offers[j] = _best_split(
                    features[member == j], targets[member == j], self.borders.shape[1]
                )
            j = max(offers, key=lambda region: offers[region].gain)
            error = sum(offer.error for offer in offers.values()) + floor * targets.size
            if offers[j].gain <= _WORTHWHILE * error:
                break
            regions = regions._split(j, offers.pop(j).border)
            parents.append(parents[j])
        return regions, np.array(parents)

    def _split(self, region: int, border: Array) -> "Regions":
        sides = np.pad(np.vstack([self.sides, self.sides[region]]), ((0, 0), (0, 1)))
        sides[[region, -1], -1] = -1, 1
        return Regions(borders=np.vstack([self.borders, border]), sides=sides)

    @cached_property
    def _paths(self) -> tuple[Array, Array]:
        return np.abs(self.sides.T), (self.sides.T < 0).astype(float)


@dataclass(frozen=True)
class _Offer:
    error: float
    gain: float
    border: Array


def _best_split(features: Array, targets: Array, border_size: int) -> _Offer:
    """Try halving the rows at the mean of each state entry."""
    best = _Offer(0.0, 0.0, np.zeros(border_size))
    fewest = _ROWS_PER_FEATURE * features.shape[1]
    if len(features) < fewest:
        return best
    mean, spread = moments(features, np.ones(len(features)))
    table = np.hstack([(features - mean) / spread, targets])
    table[:, 0] = 1
    half = folds(len(table)) % 2 == 0

    def grams(rows: Mask) -> Array:
        return np.array([part.T @ part for part in (table[rows & half], table[rows & ~half])])

    whole = grams(table[:, 0] > 0)
    error = _held_out_error(whole, features.shape[1])
    best = _Offer(error, 0.0, best.border)
    for entry in range(1, border_size):
        above = table[:, entry] > 0
        if fewest <= above.sum() <= len(table) - fewest:
            upper = grams(above)
            gain = error - _held_out_error(np.array([upper, whole - upper]), features.shape[1])
            if gain > best.gain:
                border = np.zeros(border_size)
                border[[0, entry]] = -mean[entry], 1
                best = _Offer(error, gain, _SHARPNESS / spread[entry] * border)
    return best


def _held_out_error(grams: Array, size: int) -> float:
    """Fit on each of two halves and test on the other, given their Gram matrices (..., 2, k, k)."""
    ridge = 1e-4 * (grams[..., :1, :1] + 1) * np.eye(size)
    fit = np.linalg.solve(grams[..., :size, :size] + ridge, grams[..., :size, size:])
    other = np.flip(grams, axis=-3)
    cross = other[..., :size, :size] @ fit - 2 * other[..., :size, size:]
    return float(np.einsum("...qq", other[..., size:, size:]).sum() + (fit * cross).sum())
