"""Evidence that a policy beats the teacher, which stays valid however often it is looked at.

Each measure is an e-process: if the policy is no better, the chance that it ever reaches 1/α is at
most α (Ville's inequality). So is their weighted mean.
"""

import math

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.supervisor.outcome import Comparison

_EFFECTS = np.array([2.0, 20.0, 1000.0])  # prior variances of the lead, in the scores' variance
_WIN_RATES = np.array([0.7, 0.8, 0.9])
_WEIGHTS = 0.4, 0.4, 0.2


def evidence(comparison: Comparison) -> float:
    """From the scores; from the scores less luck; and from who won each pair of episodes."""
    scores, ours = comparison.scores, comparison.is_ours
    level = np.ones((len(scores), 1))
    plain = _t_test(scores, ours, level)
    lucky = comparison.luck_is_even and _t_test(scores, ours, np.c_[level, comparison.luck])
    return float(np.dot(_WEIGHTS, [plain, lucky, _sign_test(comparison)]))


def _t_test(scores: Array, ours: Array, covariates: Array) -> float:
    """The one-sided Bayes factor of a linear model whose level and scale are unknown."""
    from scipy.special import stdtr

    pair = np.column_stack([scores, ours])
    scores, ours = (pair - covariates @ np.linalg.lstsq(covariates, pair, rcond=None)[0]).T
    freedom, information, variation = len(pair) - covariates.shape[1], ours @ ours, scores @ scores
    if freedom < 2 or information < 1e-9 or variation < 1e-18:
        return 1.0
    shrinkage = 1 / (1 + _EFFECTS * information)
    correlation = (scores @ ours) / math.sqrt(information * variation) * np.sqrt(1 - shrinkage)
    left = 1 - correlation**2
    better = stdtr(freedom, correlation * np.sqrt(freedom / left))
    return float(np.mean(2 * better * np.sqrt(shrinkage) * left ** (-freedom / 2)))


def _sign_test(comparison: Comparison) -> float:
    """Bets on each of our episodes against its own one of theirs. Outliers cannot sway it."""
    wins, pairs = comparison.wins, min(len(comparison.ours), len(comparison.theirs))
    return float(np.mean((2 * _WIN_RATES) ** wins * (2 - 2 * _WIN_RATES) ** (pairs - wins)))
