"""How the teacher reacts to a change of the state: as a PID controller would."""

import numpy as np

from prsrl_ros.learning.experience import Array, Indices
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.fitting import Fit, robust_weights
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.ridge import residuals

_LAGS = 3


def fit_teacher(log: Log, frames: Array, rows: Indices, derivative: bool) -> list[Fit]:
    """For each action, the gains on the state, its change and its sum, within short blocks.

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

    fits = []
    for action, advice in enumerate(table[:, -m:].T):
        clipped = np.abs(log.frames[rows, n + action]) >= 1
        free = np.repeat(np.where(np.logical_or.reduceat(clipped, starts), 1e-3, 1.0), counts)
        left = residuals(table[:, :-m], advice[:, None], free)
        weights = free * robust_weights(log, rows, left)
        fits.append(Fit.of(log, rows, table[:, :-m], advice, weights, c.TEACHER_DOUBT))
    return fits


def hidden(log: Log, frames: Array, rows: Indices, depth: int) -> Array:
    """For every row, the part of its advice that neither the state nor the past explains."""
    n, m = log.state_size, log.action_size
    past = log.histories(frames[:, : n + m], rows, min(depth, _LAGS)).reshape(len(rows), -1)
    states, advice = frames[rows + 1, :n], frames[rows + 1, n : n + m]
    left, parts = residuals(np.hstack([past, states]), advice), np.zeros((len(frames), m))
    parts[rows + 1] = left * (left.std(axis=0) > c.EXACT * advice.std(axis=0))
    return parts
