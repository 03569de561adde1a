"""Two accounts of how the state changes, and for each state entry the one that predicts better.

A regression on the whole history is flexible, but in closed loop it is biased: past actions echo
a lasting disturbance, such as a gust or a swell, and so appear to cause it. The plain account
keeps the two apart, and is preferred unless the plant's memory or nonlinearity clearly matters.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import minimum_filter1d

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided.history import Transitions
from prsrl_ros.learning.guided.regression import FOLDS, folds, held_out, moments, regress

_WHITENING_LAGS = 10
_CLEARLY_BETTER = 0.6  # share of the plain account's squared error
DEBUG = False
ITER = 3
RIDGE = 1e-3
TO = 1


def fit_dynamics(steps: Transitions, weights: Array) -> Array:
    """Matrices (FOLDS, J, n, d + m) that give the next state from (history, action)."""
    n, m, d = steps.states.shape[1], steps.actions.shape[1], steps.histories.shape[1]
    inputs, change = np.hstack([steps.histories, steps.actions]), steps.following - steps.states
    order = np.r_[: 1 + n, d : d + m, 1 + n : d]
    fits = regress(inputs[:, order], change, weights, 1 + n + m)[..., np.argsort(order)]

    relevance = weights.sum(axis=1)
    plain = _plain(steps, relevance)
    if plain is not None:
        flexible_error = relevance @ (held_out(fits, inputs, weights) - change) ** 2
        plain_error = relevance @ (held_out(plain, inputs, np.ones((len(steps), 1))) - change) ** 2
        if DEBUG:
            print(np.round(flexible_error / (plain_error + 1e-300), 2))
        fits = np.where((flexible_error < _CLEARLY_BETTER * plain_error)[:, None], fits, plain)
    return fits + np.eye(n, d + m, 1)


def _plain(steps: Transitions, relevance: Array) -> Array | None:
    """change = A·(1, state, action) + disturbance, and each disturbance follows its own past.

    A is fitted after filtering each disturbance white (Cochrane and Orcutt's method).
    """
    n, m, d = steps.states.shape[1], steps.actions.shape[1], steps.histories.shape[1]
    depth = (d - 1 - n) // (n + m)
    lags = max(_WHITENING_LAGS, depth)
    if len(steps) <= lags:
        return None
    unbroken = steps.rows[lags:] - steps.rows[:-lags] == lags
    root = np.sqrt(minimum_filter1d(relevance, lags + 1, origin=lags // 2)[lags:] * unbroken)
    if np.count_nonzero(root) < 5 * (n + m + lags):
        return None

    causes = np.hstack([steps.states, steps.actions])
    change = steps.following - steps.states
    mean, spread = moments(causes, relevance)
    causes, mean_change = (causes - mean) / spread, relevance @ change / relevance.sum()
    change = change - mean_change
    past_causes = sliding_window_view(causes, len(root), axis=0)[::-1] * root  # (lag, n + m, N)
    past_change = sliding_window_view(change.T, len(root), axis=1)[:, ::-1] * root  # (n, lag, N)

    member = folds(len(root))
    whitening = np.tile(np.eye(1, lags + 1), (n, 1))
    for _ in range(ITER):
        white = np.concatenate(
            [np.tensordot(whitening, past_causes, 1), whitening[:, None] @ past_change], 1
        )
        grams = np.array(
            [part @ part.swapaxes(1, 2) for part in (white[..., member == f] for f in range(FOLDS))]
        )
        grams = grams.sum(axis=0) - grams
        if _ == 0:
            slopes = prior = _last_on_rest(grams)
        else:
            ridge = RIDGE * (root**2).sum()
            slopes = np.linalg.solve(
                grams[..., :-1, :-1] + ridge * np.eye(n + m),
                grams[..., :-1, -1:] + ridge * TO * prior[..., None],
            )[..., 0]
        # (FOLDS, n, n + m)
        residual = change - causes @ slopes.mean(axis=0).T
        past = sliding_window_view(residual.T, len(root), axis=1) * root
        echoes = past @ past.swapaxes(1, 2)
        whitening[:, 1:] = -_last_on_rest(echoes)[:, ::-1]
    carried = _last_on_rest(echoes[:, -depth - 1 :, -depth - 1 :])[:, ::-1]  # (n, depth)

    slopes = slopes / spread
    causal = np.concatenate([(mean_change - slopes @ mean)[..., None], slopes], axis=-1)
    entries = np.eye(d + m)
    states = [entries[1 + lag * (n + m) :][:n] for lag in range(depth + 1)]
    actions = [entries[d:], *(entries[1 + n + lag * (n + m) :][:m] for lag in range(depth))]
    explained = [
        causal @ np.vstack([entries[0], x, a]) for x, a in zip(states, actions, strict=True)
    ]
    fits = explained[0]
    for lag in range(1, depth + 1):
        fits = fits + carried[:, lag - 1, None] * (states[lag - 1] - states[lag] - explained[lag])
    return fits[:, None]


def _last_on_rest(grams: Array) -> Array:
    """Regress the last variable of each Gram matrix on the others."""
    rest = grams[..., :-1, :-1]
    diagonal = np.einsum("...ii->...i", rest)
    ridge = (1e-5 * diagonal + 1e-7 * diagonal.mean(axis=-1, keepdims=True) + 1e-300)[
        ..., None
    ] * np.eye(rest.shape[-1])
    return np.linalg.solve(rest + ridge, grams[..., :-1, -1:])[..., 0]
