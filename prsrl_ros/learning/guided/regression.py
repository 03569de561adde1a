"""Local linear regression that is only as flexible as held-out data justify."""

import numpy as np

from prsrl_ros.learning.experience import Array, Indices

FOLDS = 4
Penalties = tuple[tuple[float, float], ...]

# Ridge penalties on standardised (essential, optional) features, strongest first.
_GLOBAL_PENALTIES = ((1e-6, 1e3), (1e-6, 1e-1), (1e-6, 3e-3), (1e-6, 3e-5))
_LOCAL_PENALTIES = ((1e6, 1e6), (1e-1, 1e1), (1e-3, 1e-1), (1e-5, 1e-4))
_WORTHWHILE = 0.99  # a weaker penalty must cut the held-out error to this share
_EVERYWHERE = 0.02  # of the mean weight, that each row has in the features' spread
_EXACT = 1e-7  # of a target's variance


def folds(count: int) -> Indices:
    """A fold for each of `count` steps. They come in runs, as neighbouring steps are alike."""
    return np.arange(count) // int(np.clip(count // (2 * FOLDS), 1, 40)) % FOLDS


def moments(values: Array, weights: Array) -> tuple[Array, Array]:
    """The mean and spread of each column. A column that is constant has infinite spread."""
    mean = weights @ values / weights.sum()
    spread = np.sqrt(weights @ (values - mean) ** 2 / weights.sum())
    return mean, np.where(spread > 1e-7 * np.abs(mean) + 1e-12, spread, np.inf)


def feature_moments(features: Array, weights: Array) -> tuple[Array, Array]:
    """`moments` that leave the first feature, the constant 1, as it is."""
    mean, spread = moments(features, weights)
    mean[0], spread[0] = 0.0, 1.0
    return mean, spread


def regress(
    features: Array,
    targets: Array,
    weights: Array,
    essential: int,
    penalties: Penalties = _GLOBAL_PENALTIES,
) -> Array:
    """Fit `targets` (N, q) to `features` (N, p) in each region, given row `weights` (N, J).

    The first feature is the constant 1. Those after the first `essential` are optional: each
    target uses them as far as that helps. Likewise each region departs from the global fit.
    Returns coefficients of shape (FOLDS, J, q, p), each fitted without one fold.
    """
    size = features.shape[1]
    table = np.hstack([features, targets])
    relevance = weights.sum(axis=1)
    mean, spread = feature_moments(
        table, relevance + _EVERYWHERE * relevance.mean() * (relevance > 0)
    )
    table = (table - mean) / spread

    fold = folds(len(table))
    grams = np.empty((FOLDS, weights.shape[1], table.shape[1], table.shape[1]))
    for f, j in np.ndindex(grams.shape[:2]):
        rows = (fold == f) & (weights[:, j] > 1e-3 * weights[:, j].max())
        weighted = table[rows] * np.sqrt(weights[rows, j, None])
        grams[f, j] = weighted.T @ weighted

    fit = np.zeros((FOLDS, 1, size, targets.shape[1]))
    fit = _shrunk(grams.sum(axis=1, keepdims=True), fit, essential, penalties)
    if weights.shape[1] > 1:
        fit = _shrunk(grams, fit, essential, _LOCAL_PENALTIES)

    fit = fit.swapaxes(-1, -2) * np.nan_to_num(spread[size:, None], posinf=0) / spread[:size]
    fit[..., 0] += mean[size:] - fit @ mean[:size]
    return fit


def blend(coefficients: Array, features: Array, weights: Array) -> Array:
    """Predict (N, q) from `coefficients` (J, q, p), `features` (N, p) and `weights` (N, J)."""
    return np.einsum("jnq,nj->nq", features @ coefficients.swapaxes(1, 2), weights)


def held_out(fits: Array, features: Array, weights: Array) -> Array:
    """Predict each row with the one of `regress`'s fits that never saw it."""
    fold, shares = folds(len(features)), weights / (weights.sum(axis=1, keepdims=True) + 1e-300)
    predicted = np.empty((len(features), fits.shape[2]))
    for f, fit in enumerate(fits):
        predicted[fold == f] = blend(fit, features[fold == f], shares[fold == f])
    return predicted


def jackknife(fits: Array) -> Array:
    """Scale `regress`'s fits so that their spread is the standard error."""
    mean = fits.mean(axis=0)
    return mean + np.sqrt(FOLDS - 1) * (fits - mean)


def _shrunk(held_out: Array, prior: Array, essential: int, penalties: Penalties) -> Array:
    """Ridge regression towards `prior`, with the best penalty for each region and target."""
    size = prior.shape[2]
    training = held_out.sum(axis=0) - held_out
    gram, mass = training[..., :size, :size], training[..., :1, :1] + 1e-3
    unexplained = training[..., :size, size:] - gram @ prior
    squares = np.einsum("fjqq->jq", held_out[..., size:, size:])

    best, least = prior, np.full(squares.shape, np.inf)
    for penalty in penalties:
        ridge = np.diag(np.where(np.arange(size) < essential, *penalty))
        fit = prior + np.linalg.solve(gram + mass * ridge, unexplained)
        cross = held_out[..., :size, :size] @ fit - 2 * held_out[..., :size, size:]
        error = squares + (fit * cross).sum(axis=(0, 2)) + _EXACT * mass[0, :, 0]
        better = error < _WORTHWHILE * least
        best, least = np.where(better[:, None], fit, best), np.where(better, error, least)
    return best
