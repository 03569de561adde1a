"""What "better" means when a policy is accepted or kept."""

from collections.abc import Callable
from dataclasses import dataclass

from prsrl_ros.learning.experience import Array, Mask
from prsrl_ros.settings import Settings


@dataclass(frozen=True)
class Outcomes:
    """Samples of how one policy does, of shape (models, samples); real episodes are one model."""

    returns: Array
    failed: Mask


Criterion = Callable[[Outcomes], float]
"""Scores outcomes; higher is better."""


def make_criterion(settings: Settings) -> Criterion:
    return lambda outcomes: float(outcomes.returns.mean())
