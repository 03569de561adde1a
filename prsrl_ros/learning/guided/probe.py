"""What the exploration noise reveals: which entries of the state it moves, and after what delay.

The noise is the one signal that nothing in the loop can have caused. Actions also follow goals and
disturbances, and so seem to cause them.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from prsrl_ros.learning.experience import Array, Mask
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.ridge import residuals

_OWN_LAGS = 8
_BINS = 22
_FEWEST = 20  # steps
_USUAL = 0.85  # a quantile, above the median since a coarse sensor often repeats itself
_ONSET = 0.6  # of an action's strongest effect


class Response(NamedTuple):
    moved: Mask  # (n,), the entries that the noise is seen to move
    smooth: Mask  # (n,), those that follow from their own past, as references do
    delay: int  # steps, of the slowest action


def probed(log: Log, frames: Array) -> Response:
    """Correlate the draws with what each entry's own past does not predict, in bins of lags."""
    n, draws = log.state_size, log.draws
    rows = log.rows[(log.ages[log.rows] >= 3) & ~log.alone[log.rows]]
    if len(rows) < _FEWEST:
        return Response(np.zeros(n, dtype=bool), np.zeros(n, dtype=bool), 0)
    past, following = log.histories(frames[:, :n], rows, _OWN_LAGS), frames[rows + 1, :n]
    news = np.hstack([residuals(past[..., j], following[:, j, None]) for j in range(n)])
    usual_news = np.quantile(np.abs(news - np.median(news, axis=0)), _USUAL, axis=0)
    usual_change = np.quantile(np.abs(following - past[:, 0]), _USUAL, axis=0)
    smooth = (usual_news <= c.SMOOTH * usual_change) | (usual_change == 0)

    for episode in np.unique(log.episodes[rows]):  # so that every episode counts alike
        own = log.episodes[rows] == episode
        news[own] -= np.median(news[own], axis=0)
        news[own] /= np.quantile(np.abs(news[own]), 0.8, axis=0) + 1e-9
    longest = min(c.LONGEST_DELAY, log.usual_run // 4)
    edges = np.unique(np.geomspace(1, longest + 2, _BINS).round().astype(np.int64)) - 1
    sums = np.zeros((len(frames) + edges[-1] + 1, n))
    sums[rows + 1] = news.clip(-2, 2)
    sums = sums.cumsum(axis=0)

    scores = []
    for first, last in pairwise(edges):
        effects = sums[last : last + len(frames)] - sums[first : first + len(frames)]
        scores.append(np.abs(draws.T @ effects) / np.sqrt((draws**2).T @ effects**2 + 1e-30))
    significant = np.sqrt(2 * np.log(np.size(scores))) + c.BEYOND_CHANCE
    by_action = np.max(scores, axis=2)  # (bins, m)
    found = by_action >= np.maximum(significant, _ONSET * by_action.max(axis=0))
    delays = (edges[1:] - 1)[found.argmax(axis=0)] * found.any(axis=0)
    return Response(np.max(scores, axis=(0, 1)) > significant, smooth, int(delays.max()))
