"""Episodes' returns, and how much of each was luck.

An episode that starts far from its goal, or whose goals jump far, pays less under any controller.
Allowing for that (an analysis of covariance) shows a gain in far fewer episodes.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import stdtrit

from prsrl_ros.learning.experience import EMPTY, Array, Episode
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.guided.model import without_jumps

_REMEMBERED = 40  # episodes
_JUMP = 15.0  # times the usual change; a gust is not that large
_FREEDOM = 4  # the fewest degrees, to estimate what luck is worth
_EVIDENT = 3.0  # standard errors of that estimate


@dataclass(frozen=True)
class Returns:
    """Oldest first."""

    values: Array = field(default_factory=lambda: EMPTY)
    luck: Array = field(default_factory=lambda: EMPTY)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, episodes: slice) -> "Returns":
        return Returns(self.values[episodes], self.luck[episodes])

    def plus(self, value: float, luck: float) -> "Returns":
        return Returns(np.append(self.values, value), np.append(self.luck, luck))[-_REMEMBERED:]

    def clearly_above(self, other: "Returns", confidence: float) -> bool:
        """Student's one-sided test. Costs vary by factors, so they are compared as logarithms."""
        values, luck = (_scaled(getattr(self, k), getattr(other, k)) for k in ("values", "luck"))
        deviations, of_luck = _deviations(values), _deviations(luck)
        lead, freedom = _lead(values), len(self) + len(other) - 2
        weight = 1 / len(self) + 1 / len(other)
        if slope := _slope(deviations, of_luck, freedom):
            lead -= slope * _lead(luck)
            deviations, freedom = deviations - slope * of_luck, freedom - 1
            weight += _lead(luck) ** 2 / float(of_luck @ of_luck)
        error = np.sqrt(deviations @ deviations / freedom * weight)
        return bool(lead > stdtrit(freedom, confidence) * error)


def luck_of(episode: Episode) -> float:
    """The rewards right after the start and after each jump of the state, before control tells."""
    steps = Log.of(episode).transitions(0, EMPTY)
    if not len(steps):
        return 0.0
    jumped = ~without_jumps(steps, np.ones(len(steps)), _JUMP)
    return float(steps.rewards[0] + steps.rewards[1:][jumped[:-1]].sum())


def worth_of_luck(*groups: Returns) -> float:
    """How much return one unit of luck brings; 0 unless that is evident."""
    groups = tuple(filter(None, groups))
    freedom = sum(len(group) - 1 for group in groups)
    if not freedom:
        return 0.0
    values, luck = [group.values for group in groups], [group.luck for group in groups]
    return _slope(_deviations(values), _deviations(luck), freedom)


def _scaled(*groups: Array) -> list[Array]:
    costs = all(group.max() < 0 for group in groups)
    return [-np.log(-group) if costs else group for group in groups]


def _lead(groups: list[Array]) -> float:
    return float(groups[0].mean() - groups[1].mean())


def _deviations(groups: list[Array]) -> Array:
    return np.concatenate([group - group.mean() for group in groups])


def _slope(values: Array, luck: Array, freedom: int) -> float:
    if freedom <= _FREEDOM or not luck @ luck > 0:
        return 0.0
    slope = float(luck @ values / (luck @ luck))
    error = np.linalg.norm(values - slope * luck) / np.sqrt((freedom - 1) * (luck @ luck))
    return slope if slope > _EVIDENT * error else 0.0
