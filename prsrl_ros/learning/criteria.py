"""What "better" means when a policy is accepted or kept.

Equations and sections are those of García and Fernández (2015). Every criterion is finite, and of
two single returns it prefers the higher.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array, Mask
from prsrl_ros.settings import Settings

_PENALTY = 100.0  # for each unit of return by which a constraint is missed
_LEAST_SPREAD = 1e-9


@dataclass(frozen=True)
class Outcomes:
    """Samples of how one policy does, of shape (models, samples); real episodes are one model."""

    returns: Array
    failed: Mask

    @property
    def mean(self) -> float:
        return float(self.returns.mean())

    @property
    def spread(self) -> float:
        """The returns' standard deviation, kept above zero."""
        return max(float(self.returns.std()), _LEAST_SPREAD)


Criterion = Callable[[Outcomes], float]
"""Scores outcomes; higher is better."""


def make_criterion(settings: Settings) -> Criterion:
    name = settings.criterion
    if name in ("return_floor", "variance_cap") and getattr(settings, name) is None:
        raise InputError(f"criterion:={name} needs its bound: give {name}:=NUMBER")
    return lambda outcomes: float(_CRITERIA[name](outcomes, settings))


def least_samples(settings: Settings) -> int:
    """The fewest returns by which the criterion may rank a policy: one alone shows no risk."""
    return 1 if settings.criterion in ("expected", "worst_model", "failure_penalty") else 3


def _expected(outcomes: Outcomes, _: Settings) -> float:
    """Equation 1."""
    return outcomes.mean


def _worst_case(outcomes: Outcomes, _: Settings) -> float:
    """Equation 2."""
    return outcomes.returns.min()


def _worst_model(outcomes: Outcomes, _: Settings) -> float:
    """Equation 5."""
    return outcomes.returns.mean(axis=1).min()


def _exponential(outcomes: Outcomes, settings: Settings) -> float:
    """Equation 6, with the sign of β turned so that a positive one is averse, as in equation 8."""
    beta = _given(settings.risk_aversion, 1 / outcomes.spread)
    if beta * outcomes.spread < 1e-8:  # the limit, which rounding would spoil
        return outcomes.mean
    exponents = beta * (outcomes.mean - outcomes.returns)
    return (
        outcomes.mean
        - (np.logaddexp.reduce(exponents, axis=None) - math.log(exponents.size)) / beta
    )


def _mean_variance(outcomes: Outcomes, settings: Settings) -> float:
    """Equation 8, with the variance as the risk."""
    beta = _given(settings.risk_aversion, 1 / outcomes.spread)
    return outcomes.mean - beta * outcomes.returns.var()


def _failure_penalty(outcomes: Outcomes, settings: Settings) -> float:
    """Equation 8, with the probability of failure (equation 9) as the risk."""
    beta = _given(settings.risk_aversion, abs(outcomes.mean))
    return outcomes.mean - beta * outcomes.failed.mean()


def _return_floor(outcomes: Outcomes, settings: Settings) -> float:
    """Equation 10 by the penalty method, for a chance constraint on the return."""
    missed = _given(settings.return_floor, -math.inf) - _value_at_risk(outcomes, settings)
    return outcomes.mean - _PENALTY * max(missed, 0.0)


def _variance_cap(outcomes: Outcomes, settings: Settings) -> float:
    """Equation 10 by the penalty method, for a bound on the variance."""
    missed = outcomes.returns.std() - math.sqrt(_given(settings.variance_cap, math.inf))
    return outcomes.mean - _PENALTY * max(missed, 0.0)


def _value_at_risk(outcomes: Outcomes, settings: Settings) -> float:
    """The highest return in the tail."""
    return float(np.quantile(outcomes.returns, settings.tail, method="inverted_cdf"))


def _cvar(outcomes: Outcomes, settings: Settings) -> float:
    """The mean return in the tail. A sample on its edge counts in part."""
    edge = _value_at_risk(outcomes, settings)
    return edge - np.maximum(edge - outcomes.returns, 0).mean() / settings.tail


def _sharpe(outcomes: Outcomes, _: Settings) -> float:
    """Section 3.4. Departure: a negative mean is multiplied, or more spread would be better."""
    mean, spread = outcomes.mean, outcomes.spread
    return mean / spread if mean > 0 else mean * spread


def _given(value: float | None, otherwise: float) -> float:
    return otherwise if value is None else value


_CRITERIA: dict[str, Callable[[Outcomes, Settings], float]] = {
    "expected": _expected,
    "worst_case": _worst_case,
    "worst_model": _worst_model,
    "exponential": _exponential,
    "mean_variance": _mean_variance,
    "failure_penalty": _failure_penalty,
    "return_floor": _return_floor,
    "variance_cap": _variance_cap,
    "value_at_risk": _value_at_risk,
    "cvar": _cvar,
    "sharpe": _sharpe,
}
