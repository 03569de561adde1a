"""How actions change the state, kept apart from what disturbances do to it.

A regression on the whole history is biased in closed loop: past actions echo a lasting
disturbance, such as a gust or a swell, and so appear to cause it. So each entry's disturbance is
first filtered white (Cochrane and Orcutt's method). Only where past actions matter even then, as
they do behind a delay or a hidden state, is the whole history used.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import minimum_filter1d

from prsrl_ros.learning.experience import Array, Mask
from prsrl_ros.learning.guided.history import Transitions
from prsrl_ros.learning.guided.regression import FOLDS, moments, regress

_MOST_LAGS = 8
_STEPS_PER_LAG = 25  # the first steps of an episode are lost to the filter
_ROUNDS = 3
_MEMORY = 0.07  # the share of the error that past actions must explain, beyond chance


def fit_dynamics(steps: Transitions, weights: Array) -> Array:
    """Matrices (FOLDS, J, n, d + m) that give the next state from (history, action)."""
    n, m, d = steps.states.shape[1], steps.actions.shape[1], steps.histories.shape[1]
    inputs, change = np.hstack([steps.histories, steps.actions]), steps.following - steps.states
    present, past = np.r_[1 : 1 + n, d : d + m], np.arange(1 + n, d)
    past_actions = past[(past - 1 - n) % (n + m) < m]

    lags = min(_MOST_LAGS, int(steps.ages.max()) // _STEPS_PER_LAG + 1)
    relevance = minimum_filter1d(weights.sum(axis=1), lags + 1, origin=lags // 2)
    relevance = (relevance * (steps.ages >= lags))[lags:] + 1e-300
    filters = _whitening(inputs[:, present], change, relevance, lags)
    white_inputs = _filtered(inputs[:, np.r_[present, past_actions]], filters)
    white_change = (filters[:, None] @ _lagged(change, lags).swapaxes(0, 1))[:, 0]
    remembers = _matter(white_inputs, white_change, relevance, n + m)

    fits = np.zeros((FOLDS, weights.shape[1], n, d + m))
    shares = weights[lags:] * (relevance / (weights[lags:].sum(axis=1) + 1e-12))[:, None]
    for entry in np.flatnonzero(~remembers):
        features = np.vstack([np.ones(len(shares)), white_inputs[entry, : n + m]]).T
        fit = regress(features, white_change[entry, :, None], shares, 1 + n + m)
        fits[:, :, entry, present] = fit[:, :, 0, 1:]
    if remembers.any():
        order, whole = np.r_[0, present, past], steps.ages >= len(past_actions) // m
        shares = weights * np.where(whole, 1, 1e-3)[:, None]
        fit = regress(inputs[:, order], change[:, remembers], shares, 1 + n + m)
        fits[:, :, remembers] = fit[..., np.argsort(order)]
    return fits + np.eye(n, d + m, 1)


def _whitening(causes: Array, change: Array, relevance: Array, lags: int) -> Array:
    """For each entry, a filter (1, -ρ₁, -ρ₂, ...) that whitens what `causes` do not explain."""
    causes, change = _centred(causes), _centred(change)
    root = np.sqrt(relevance)
    past_causes, past_change = _lagged(causes, lags) * root, _lagged(change, lags) * root
    past_change = past_change.swapaxes(0, 1)  # (n, lag, N)
    filters = np.tile(np.eye(1, lags + 1), (change.shape[1], 1))
    for _ in range(_ROUNDS):
        white = np.tensordot(filters, past_causes, 1)
        slopes = _least_squares(white, (filters[:, None] @ past_change)[:, 0])
        residual = past_change - (slopes @ past_causes).swapaxes(0, 1)
        filters[:, 1:] = -_least_squares(residual[:, 1:], residual[:, 0])
    return filters


def _matter(causes: Array, effects: Array, relevance: Array, first: int) -> Mask:
    """Whether those of `causes` (n, p, N) after the `first` help to explain `effects` (n, N)."""
    root, share = np.sqrt(relevance), relevance / relevance.sum()
    causes = (causes - (causes @ share)[..., None]) * root
    effects = (effects - (effects @ share)[:, None]) * root
    without, within = (
        ((effects - (_least_squares(some, effects)[:, None] @ some)[:, 0]) ** 2).sum(axis=1)
        for some in (causes[:, :first], causes)
    )
    chance = 2 * (causes.shape[1] - first) * (share @ share)
    return within + 1e-4 * (effects**2).sum(axis=1) < (1 - _MEMORY - chance) * without


def _least_squares(causes: Array, effects: Array) -> Array:
    """Slopes (n, p) that explain each of `effects` (n, N) by its own `causes` (n, p, N)."""
    gram = causes @ causes.swapaxes(1, 2)
    diagonal = np.einsum("npp->np", gram)
    ridge = (1e-6 * diagonal + 1e-20)[..., None] * np.eye(gram.shape[1])
    return np.linalg.solve(gram + ridge, causes @ effects[..., None])[..., 0]


def _centred(values: Array) -> Array:
    mean, spread = moments(values, np.ones(len(values)))
    return (values - mean) / spread


def _lagged(values: Array, lags: int) -> Array:
    """Columns (N, p) as rows (1 + lags, p, N - lags), each one step older than the last."""
    return sliding_window_view(values.T.copy(), len(values) - lags, axis=1).swapaxes(0, 1)[::-1]


def _filtered(values: Array, filters: Array) -> Array:
    return np.tensordot(filters, _lagged(values, filters.shape[1] - 1), 1)
