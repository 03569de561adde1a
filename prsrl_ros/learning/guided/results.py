"""What real episodes say: whether a policy held up, and whether the teacher is beaten."""

from dataclasses import dataclass, field, replace
from enum import Enum

import numpy as np
from scipy.special import stdtrit

from prsrl_ros.learning.criteria import Criterion, Outcomes
from prsrl_ros.learning.experience import EMPTY, Array

_REMEMBERED = 40  # episodes
_RECENT = 12
_VISIBLE = 2.0  # standard deviations
_KEPT_PROMISE = 0.2
_CHANCE = 8  # episodes
_DROP = 3.0  # standard deviations
_CONFIDENCE = 0.98


class Verdict(Enum):
    KEPT_UP = 0
    UNCLEAR = 1
    DROPPED = 2


@dataclass(frozen=True, kw_only=True)
class Results:
    """Returns of episodes, oldest first."""

    teacher: Array = field(default_factory=lambda: EMPTY)
    learner: Array = field(default_factory=lambda: EMPTY)  # since its last failure
    level: float | None = None  # what the best verified controller is expected to return
    teacher_failures: int = 0

    @property
    def teacher_flights(self) -> int:
        return len(self.teacher) + self.teacher_failures

    def without_learner(self) -> "Results":
        return replace(self, learner=EMPTY, level=None)

    def with_teacher(self, value: float | None) -> "Results":
        """Add a return, or None for a failure."""
        if value is None:
            return replace(self, teacher_failures=self.teacher_failures + 1)
        return replace(self, teacher=np.append(self.teacher, value)[-_REMEMBERED:])

    def with_failure(self) -> "Results":
        return replace(self, learner=EMPTY)

    def with_learner(self, value: float, verified: bool) -> tuple["Results", Verdict]:
        """Judge a return. If the `verified` controller itself flew, it corrects the level."""
        noise = self._noise()
        level = value if self.level is None else self.level
        if verified:
            level = (level + value) / 2
        if verified or value + noise >= level:
            verdict, level = Verdict.KEPT_UP, max(level, value - noise)
        elif value + _DROP * noise >= level:
            verdict = Verdict.UNCLEAR
        else:
            verdict = Verdict.DROPPED
        learner = np.append(self.learner, value)[-_REMEMBERED:]
        return replace(self, learner=learner, level=level), verdict

    def fell_short(self, promised: float) -> bool:
        """Whether the last episode showed little of a `promised` gain large enough to see."""
        if len(self.learner) < 2 or promised < _VISIBLE * self._noise():
            return False
        return bool(self.learner[-1] - self.learner[-2] < _KEPT_PROMISE * promised)

    def beat_teacher(self, criterion: Criterion, fewest: int) -> bool:
        """Whether the latest episodes beat the teacher's by the criterion and by more than luck."""
        if len(self.teacher) < max(
            2, fewest
        ):  # then it must have failed, which the learner has not of late
            return len(self.learner) >= 4 and self.teacher_failures >= 2
        return any(
            _clearly_above(latest, self.teacher)
            and _score(criterion, latest) > _score(criterion, self.teacher)
            for latest in (
                self.learner[-n:] for n in (2, 4, 8, 16, 32) if fewest <= n <= len(self.learner)
            )
        )

    def trail_teacher(self) -> bool:
        """Whether the learner has had its chance, and is stuck below the teacher."""
        if len(self.teacher) < 2 or len(self.learner) < _CHANCE:
            return False
        earlier, later = np.split(self.learner[-_CHANCE:], 2)
        return _clearly_above(self.teacher, later) and not _clearly_above(later, earlier)

    def _noise(self) -> float:
        """The returns' standard deviation, from the changes between episodes; outliers aside."""
        changes = np.abs(np.diff(self.learner[-_RECENT:]))
        if len(changes) < _RECENT // 2:
            changes = np.append(changes, np.abs(np.diff(self.teacher)))
        return float(np.quantile(changes, 0.6)) if len(changes) else 0.0


def _score(criterion: Criterion, returns: Array) -> float:
    return criterion(Outcomes(returns[None], np.zeros((1, len(returns)), dtype=bool)))


def _clearly_above(high: Array, low: Array) -> bool:
    """Student's one-sided test. Costs vary by factors, so they are compared as logarithms."""
    if max(high.max(), low.max()) < 0:
        high, low = -np.log(-high), -np.log(-low)
    freedom = len(high) + len(low) - 2
    variance = (high.var() * len(high) + low.var() * len(low)) / freedom
    error = np.sqrt(variance / len(high) + variance / len(low))
    return bool(high.mean() - low.mean() > stdtrit(freedom, _CONFIDENCE) * error)
