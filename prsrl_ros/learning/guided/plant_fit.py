"""What the actions do to each entry of the state, kept apart from what disturbances do."""

import numpy as np

from prsrl_ros.learning.experience import Array, Indices, Mask
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.fitting import Fit, robust_weights
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.guided.probe import Response
from prsrl_ros.learning.ridge import FAINT, LinearFit, residuals
from prsrl_ros.learning.standardiser import Standardiser

_TIE_ROUNDS = 3
_TIE_ROWS = 1000  # by which the likeliest of very many entries are found
_WHITENING_ROUNDS = 3
_WHITENING_ROWS = 2000
_WIDE = 240  # inputs, beyond which each entry is fitted only to a shortlist of them
_SHORTLIST = 32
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
    if earlier.shape[1] > 2 * _SHORTLIST:
        some = slice(None, None, len(change) // _TIE_ROWS + 1)
        agreement = np.abs(np.sign(change[some]) @ np.sign(earlier[some]))
        likely, slopes = np.argsort(-agreement)[: _SHORTLIST // 4], np.zeros(earlier.shape[1])
        if (found := tie(earlier[:, likely], change)) is None:
            return None
        slopes[likely] = found
        return slopes
    usual, sizes = np.quantile(np.abs(change), 0.8), np.abs(earlier)
    weights = (sizes <= 5 * np.quantile(sizes, 0.95, axis=0)).all(axis=1) + 1e-9
    for _ in range(_TIE_ROUNDS):
        fit = LinearFit.of(earlier, change[:, None], weights, FAINT)
        errors = np.abs(change - fit(earlier)[:, 0])
        weights = (errors <= 3 * np.quantile(errors, 0.8)).astype(float)
    return fit.slopes[:, 0] if np.quantile(errors, 0.8) < c.EXACT * usual else None


def shortlists(inputs: Array, changes: Array, weights: Array, driving: Indices) -> Mask:
    """For each column of `changes`, the inputs to fit it to: all, unless they are very many.

    One fit of all entries then finds the likeliest for each. The `driving` actions always count.
    """
    listed = np.full((changes.shape[1], inputs.shape[1]), inputs.shape[1] <= _WIDE)
    if not listed.all():
        scaled = Standardiser.of(inputs, weights)(inputs)
        gram = (scaled.T * weights) @ scaled / weights.sum()
        errors = np.sqrt(np.diag(np.linalg.inv(gram + FAINT * np.eye(len(gram)))))
        scores = np.abs(LinearFit.of(scaled, changes, weights, FAINT).slopes.T) / errors
        np.put_along_axis(listed, np.argsort(-scores)[:, :_SHORTLIST], True, axis=1)
        listed[:, driving] = True
    return listed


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
        self._simplest = np.isin(np.arange(inputs.shape[1]), simplest)

    def fit(self, change: Array, listed: Mask) -> Fit:
        """To the inputs that are `listed`."""
        from scipy.sparse import diags

        taps = self._taps(change, listed & self._simplest)
        whiten = diags(taps, -np.arange(len(taps)), (len(change),) * 2, "csr")[self._lagged[0]]
        inputs, change = whiten @ self._inputs.compress(listed, axis=1), whiten @ change
        errors = residuals(inputs, change[:, None], self._weights)
        weights = robust_weights(self._log, self._rows, errors)
        return Fit.of(self._log, self._rows, inputs, change, weights, c.DOUBT).among(listed)

    def _taps(self, change: Array, listed: Mask) -> Array:
        taps = np.eye(1, len(self._lagged))[0]
        if len(taps) == 1:
            return taps
        lagged, weights = self._lagged[:, self._sample], self._weights[self._sample]
        causes, effects = self._inputs.compress(listed, axis=1)[lagged], change[lagged]
        for _ in range(_WHITENING_ROUNDS):
            filtered = np.tensordot(taps, causes, 1)
            fit = LinearFit.of(filtered, (taps @ effects)[:, None], weights, FAINT)
            left = (effects - causes @ fit.slopes[:, 0]).T
            taps[1:] = -LinearFit.of(left[:, 1:], left[:, :1], weights, FAINT).slopes[:, 0]
        return taps
