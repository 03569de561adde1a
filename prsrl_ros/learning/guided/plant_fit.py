"""What the actions do to each entry of the state, kept apart from what disturbances do."""

import numpy as np

from prsrl_ros.learning.experience import Array, Indices, Mask
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.fitting import Fit, robust_weights
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.guided.probe import Response
from prsrl_ros.learning.ridge import FAINT, LinearFit, residuals

_TIE_ROUNDS = 3
_WHITENING_ROUNDS = 3
_WHITENING_ROWS = 2000
_STEPS_PER_WHITENING_LAG = 25  # the first steps of each run are lost to the filter


def moved_entries(past_states: Array, change: Array, response: Response, weights: Array) -> Mask:
    """All entries but references: those that are smooth, and follow neither the noise nor the rest.

    A reference is so predictable that the slightest false slope on it would grow without bound.
    """
    moved = response.moved | ~response.smooth
    others = np.tile(~moved, past_states.shape[1] // len(moved))
    if others.any():
        alone, together = (
            LinearFit.of(causes, change, weights, FAINT).error ** 2
            for causes in (past_states[:, others], past_states)
        )
        chance = 3 * (~others).sum() / len(change)
        moved = moved | (alone > (1 + c.COUPLED + chance) * together + 1e-20)
    return moved


def tie(earlier: Array, change: Array) -> Array | None:
    """Slopes on the `earlier` entries' changes, if they give this one's exactly but for jumps.

    A position and its error are such a pair. Fitted apart, they would seem to differ in a way that
    the correction could steer.
    """
    if not earlier.any():
        return None
    usual, sizes = np.quantile(np.abs(change), 0.8), np.abs(earlier)
    weights = (sizes <= 5 * np.quantile(sizes, 0.95, axis=0)).all(axis=1) + 1e-9
    for _ in range(_TIE_ROUNDS):
        fit = LinearFit.of(earlier, change[:, None], weights, FAINT)
        errors = np.abs(change - fit(earlier)[:, 0])
        weights = (errors <= 3 * np.quantile(errors, 0.8)).astype(float)
    return fit.slopes[:, 0] if np.quantile(errors, 0.8) < c.EXACT * usual else None


class Whitener:
    """Filters an entry's disturbance white (Cochrane and Orcutt), so that it explains nothing.

    Otherwise past actions, which echo a lasting disturbance such as a gust, would seem to cause it.
    """

    def __init__(
        self, log: Log, rows: Indices, depth: int, inputs: Array, simplest: Indices, weights: Array
    ) -> None:
        lags = min(c.WHITENING_LAGS, 2 * depth - 2, log.usual_run // _STEPS_PER_WHITENING_LAG)
        whole = np.flatnonzero(log.ages[rows] >= log.ages[rows].min() + lags)
        self._log, self._rows, self._inputs = log, rows[whole], inputs
        self._lagged = whole - np.arange(lags + 1)[:, None]
        self._weights = weights[self._lagged].min(axis=0)
        self._sample = slice(None, None, len(whole) // _WHITENING_ROWS + 1)
        self._causes = inputs[:, simplest][self._lagged[:, self._sample]]

    def fit(self, change: Array) -> Fit:
        from scipy.sparse import diags

        effects, weights = change[self._lagged[:, self._sample]], self._weights[self._sample]
        taps = np.eye(1, len(effects))[0]
        for _ in range(_WHITENING_ROUNDS):
            causes = np.tensordot(taps, self._causes, 1)
            fit = LinearFit.of(causes, (taps @ effects)[:, None], weights, FAINT)
            if len(taps) > 1:
                left = (effects - self._causes @ fit.slopes[:, 0]).T
                taps[1:] = -LinearFit.of(left[:, 1:], left[:, :1], weights, FAINT).slopes[:, 0]
        whiten = diags(taps, -np.arange(len(taps)), (len(change),) * 2, "csr")[self._lagged[0]]
        inputs, change = whiten @ self._inputs, whiten @ change
        errors = residuals(inputs, change[:, None], self._weights)
        weights = robust_weights(self._log, self._rows, errors)
        return Fit.of(self._log, self._rows, inputs, change, weights, c.DOUBT)
