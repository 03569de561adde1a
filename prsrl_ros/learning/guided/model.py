"""The model of the plant and of the teacher's reaction: sparse linear fits to histories.

It only has to say how a flight would have departed from its record, so it has no constants, and
entries that we do not move never depart. All of it is in standardised frames.
"""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.experience import Array, Indices, Mask
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.guided.probe import Response
from prsrl_ros.learning.ridge import FAINT, LinearFit, residuals, sparse_slopes

_TEACHER_LAGS = 3
_WHITENING_ROUNDS = 3
_TIE_ROUNDS = 3
_WHITENING_ROWS = 3000
_STEPS_PER_WHITENING_LAG = 25  # the first steps of each run are lost to the filter
_EXACT = 1e-3  # the share of a signal that a fit may miss, and yet explain it all


@dataclass(frozen=True)
class Model:
    """E members, each giving the next state and advice from a flat history and the action."""

    from_history: Array  # (E, L·k, n + m)
    from_action: Array  # (E, m, n + m)


def fit_model(
    log: Log, frames: Array, basis: Array, depth: int, response: Response, rng: np.random.Generator
) -> Model:
    """`basis` (p, L) gives a history's lags, of which the first `depth` are single frames."""
    n, m, length = log.state_size, log.action_size, basis.shape[1]
    states, _, actions = np.split(np.eye(n + 2 * m), [n, n + m], axis=1)
    rows = log.rows[log.ages[log.rows] >= min(depth, log.usual_run // 2)]
    history = log.histories(frames, rows, length).reshape(len(rows), -1)
    change = frames[rows + 1] - frames[rows]

    # In differences between lags, a simple plant needs few slopes.
    lags = np.vstack([basis[:1], basis[:-1] - basis[1:]])

    # The advice is no cause of what the plant does. But what the teacher saw beyond the state
    # foretells it, and is a covariate, or else the actions would get the credit.
    own, pending = np.kron(lags[: depth + 1].T, states), np.kron(basis.T, actions)
    past_states, past_actions = history @ own, history @ pending
    covariates = log.histories(_hidden(log, frames, rows, depth), rows, 2).reshape(len(rows), -1)
    inputs = np.hstack([past_states, past_actions, frames[rows + 1, -m:], covariates])
    driving = np.arange(own.shape[1], inputs.shape[1] - 2 * m)
    simplest = np.r_[0:n, (driving[0] if response.delay else driving[-m]) : inputs.shape[1]]

    moved = _moved(past_states, change[:, :n], response, log.weights[rows])
    weights = robust_weights(log, rows, residuals(inputs, change[:, :n][:, moved]))
    slopes = np.zeros((c.MEMBERS, inputs.shape[1], n))
    whitener = _Whitener(log, rows, depth, inputs, simplest, weights)
    for entry in np.flatnonzero(moved):
        if (tie := _tie(change[:, :entry] * moved[:entry], change[:, entry])) is not None:
            slopes[..., entry] = slopes[..., :entry] @ tie
            continue
        mean, root = sparse_slopes(*whitener.whitened(change[:, entry]), c.DOUBT)
        errors = rng.standard_normal((c.MEMBERS // 2, len(mean))) @ root.T
        slopes[..., entry] = mean + np.vstack([errors, -errors])
    ranks = rng.random((c.MEMBERS, m)).argsort(axis=0)
    strengths = np.exp(np.linspace(-c.STRENGTH, c.STRENGTH, c.MEMBERS))[ranks]
    slopes[:, driving] *= np.tile(strengths, len(driving) // m)[..., None]

    newest = np.eye(history.shape[1], n + m)
    by_history = np.hstack([own, pending]) @ slopes[:, : driving[-m]] - newest[:, :n] * ~moved
    by_action = slopes[:, driving[-m:]]

    # The teacher's law in velocity form: its change follows from the next state and the last two.
    proportional, derivative, integral = _fit_teacher(log, frames, rows, length > 1)
    reaction = np.hstack([np.eye(n), proportional + derivative + integral])
    from_history = newest + by_history @ reaction
    from_history[:, :n, n:] += integral - derivative
    if length > 1:
        from_history[:, n + 2 * m : 2 * (n + m), n:] += derivative
    return Model(from_history, by_action @ reaction)


def robust_weights(log: Log, rows: Indices, errors: Array) -> Array:
    """Weights for `rows`, given a fit's `errors` (N, q): noisy episodes and jumps count less."""
    squares = ((errors / (np.quantile(np.abs(errors), 0.9, axis=0) + 1e-9)) ** 2).mean(axis=1)
    weights, floor = log.weights[rows].copy(), 0.2 * np.median(squares) + 1e-9
    for episode in np.unique(log.episodes[rows]):
        own = log.episodes[rows] == episode
        level = np.quantile(squares[own], 0.75) + 1e-9
        weights[own] /= (level + floor) * np.maximum(1, squares[own] / (c.OUTLIER * level)) ** 2
    return weights


def _fit_teacher(log: Log, frames: Array, rows: Indices, derivative: bool) -> list[Array]:
    """Proportional, derivative and integral gains (n, m), from the variation within short blocks.

    The advice's own past is no input. It would predict the next advice best, and hide the cause.
    """
    n, m = log.state_size, log.action_size
    states = frames[rows, :n]
    rates = (states - log.histories(frames[:, :n], rows, 2)[:, 1]) * derivative
    table = np.hstack([states, rates, states.cumsum(axis=0), frames[rows, n : n + m]])
    starts = np.flatnonzero(
        (log.ages[rows] % c.TEACHER_BLOCK == 0) | (np.diff(rows, prepend=-2) > 1)
    )
    counts = np.diff(starts, append=len(rows))
    table -= np.repeat(np.add.reduceat(table, starts) / counts[:, None], counts, axis=0)

    gains = []
    for action, advice in enumerate(table[:, -m:].T):
        clipped = np.abs(log.frames[rows, n + action]) >= 1
        free = np.repeat(np.where(np.logical_or.reduceat(clipped, starts), 1e-3, 1.0), counts)
        left = residuals(table[:, :-m], advice[:, None], free)
        weights = free * robust_weights(log, rows, left)
        gains.append(sparse_slopes(table[:, :-m], advice, weights, c.TEACHER_DOUBT)[0])
    return np.split(np.transpose(gains), 3)


def _hidden(log: Log, frames: Array, rows: Indices, depth: int) -> Array:
    """For every row, the part of its advice that neither the state nor the past explains."""
    n, m = log.state_size, log.action_size
    past = log.histories(frames[:, : n + m], rows, min(depth, _TEACHER_LAGS)).reshape(len(rows), -1)
    states, advice = frames[rows + 1, :n], frames[rows + 1, n : n + m]
    left, hidden = residuals(np.hstack([past, states]), advice), np.zeros((len(frames), m))
    hidden[rows + 1] = left * (left.std(axis=0) > _EXACT * advice.std(axis=0))
    return hidden


def _moved(past_states: Array, change: Array, response: Response, weights: Array) -> Mask:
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


def _tie(earlier: Array, change: Array) -> Array | None:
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
    return fit.slopes[:, 0] if np.quantile(errors, 0.8) < _EXACT * usual else None


class _Whitener:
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

    def whitened(self, change: Array) -> tuple[Array, Array, Array]:
        """The inputs, the entry's changes, and the rows' weights."""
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
        return inputs, change, robust_weights(self._log, self._rows, errors)
