"""The one form of fit: sparse slopes, how sure they are, and how they vary between episodes."""

from typing import NamedTuple

import numpy as np

from prsrl_ros.learning.experience import Array, Indices, Mask
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.ridge import FAINT, sparse_slopes

_LASTING = 0.9  # of an entry's variance


def robust_weights(log: Log, rows: Indices, errors: Array) -> Array:
    """Weights for `rows`, given a fit's `errors` (N, q): noisy episodes and jumps count less."""
    squares = ((errors / (np.quantile(np.abs(errors), 0.9, axis=0) + 1e-9)) ** 2).mean(axis=1)
    levels = _upper_quartiles(squares, log.episodes[rows]) + 1e-9
    floor = 0.2 * np.median(squares) + 1e-9
    jumps = np.maximum(1, squares / (c.OUTLIER * levels)) ** 2
    return log.weights[rows] / ((levels + floor) * jumps)


def _upper_quartiles(values: Array, groups: Indices) -> Array:
    """For each value, the upper quartile of its group. The `groups` are in order."""
    _, firsts, counts = np.unique(groups, return_index=True, return_counts=True)
    ordered = values[np.lexsort((values, groups))]
    quartiles = np.interp(firsts + 0.75 * (counts - 1), np.arange(len(values)), ordered)
    return np.repeat(quartiles, counts)


class Fit(NamedTuple):
    """A plant may be another at another speed or load, which one set of slopes cannot say."""

    slopes: Array  # (d,)
    root: Array  # (d, r), of their covariance
    deviations: Array  # (episodes, d), of each of the log's episodes

    @classmethod
    def of(
        cls, log: Log, rows: Indices, inputs: Array, output: Array, weights: Array, doubt: float
    ) -> "Fit":
        slopes, root = sparse_slopes(inputs, output, weights, doubt)
        used, numbers = slopes != 0, np.unique(log.episodes)
        prior, left = c.VARIATION * slopes[used], output - inputs @ slopes
        terms, shares = inputs[:, used] * prior, np.zeros((len(numbers), used.sum()))
        edges = np.append(np.searchsorted(log.episodes[rows], numbers), len(rows)).tolist()
        for share, own in zip(shares, map(slice, edges, edges[1:]), strict=True):
            if own.stop - own.start > len(share) > 0:
                x, y, w = (
                    terms[own] - terms[own].mean(axis=0),
                    left[own] - left[own].mean(),
                    weights[own],
                )
                gram, moments = (x.T * w) @ x, (x.T * w) @ y
                noise = doubt * (w * y**2).mean() + FAINT * gram.trace() + 1e-30
                share[:] = np.linalg.solve(gram + noise * np.eye(len(share)), moments)
        deviations = np.zeros((len(numbers), len(slopes)))
        deviations[:, used] = shares * prior
        return cls(slopes, root, deviations)

    def among(self, used: Mask) -> "Fit":
        """As a fit to more inputs, of which it had those that are `used`."""
        places = np.eye(len(used))[:, used]
        return Fit(places @ self.slopes, places @ self.root, self.deviations @ places.T)

    def members(self, conditions: Array, rng: np.random.Generator) -> Array:
        """Slopes (E, d) under `extreme_conditions`, with errors as large as the data allow."""
        errors = rng.standard_normal((c.MEMBERS // 2, self.root.shape[1])) @ self.root.T
        return self.slopes + conditions @ self.deviations + np.vstack([errors, -errors])


def extreme_conditions(log: Log, given: Array) -> Array:
    """Weights (E, episodes) that turn the episodes' deviations into those at the extremes.

    A condition is one of the `given` entries (N, q), which we do not move, that differs between
    episodes far more than within them. Slopes are taken to be linear in the conditions.
    """
    episodes = np.unique(log.episodes, return_inverse=True)[1]
    counts = np.bincount(episodes)
    means = np.add.reduceat(given, counts.cumsum() - counts) / counts[:, None]
    lasting = means[episodes].var(axis=0) > _LASTING * given.var(axis=0) + 1e-12
    axes = np.linalg.svd(means[:, lasting] - means[:, lasting].mean(axis=0), full_matrices=False)[0]
    weights = np.zeros((c.MEMBERS, len(counts)))
    for pair, axis in zip(weights.reshape(-1, 2, len(counts)), axes.T, strict=False):
        pair[:] = c.EXTREME * np.outer([axis.min(), axis.max()], axis)
    return weights if len(counts) > axes.shape[1] + 2 else 0 * weights
