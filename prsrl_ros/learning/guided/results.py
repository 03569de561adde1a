"""What real episodes say: whether a policy held up, and whether the teacher is beaten."""

from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property

import numpy as np

from prsrl_ros.learning.criteria import Criterion, Outcomes
from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided.returns import Returns, worth_of_luck

_RECENT = 12
_VISIBLE = 2.0  # standard deviations
_KEPT_PROMISE = 0.2
_CHANCE = 8  # episodes
_DROP = 3.0  # standard deviations
_CONFIDENCE = 0.98
# How many of the latest episodes are tested, and how strictly: a lucky pair comes often.
_WINDOWS = {2: 0.9975, 4: 0.995, 8: 0.99, 16: _CONFIDENCE, 32: _CONFIDENCE}


class Verdict(Enum):
    KEPT_UP = 0
    UNCLEAR = 1
    DROPPED = 2


@dataclass(frozen=True, kw_only=True)
class Results:
    teacher: Returns = field(default_factory=Returns)
    learner: Returns = field(default_factory=Returns)  # since its last failure
    level: float | None = None  # what the best verified controller is expected to return
    teacher_failures: int = 0

    @property
    def teacher_flights(self) -> int:
        return len(self.teacher) + self.teacher_failures

    def without_learner(self) -> "Results":
        return replace(self, learner=Returns(), level=None)

    def with_teacher(self, value: float | None, luck: float) -> "Results":
        """Add a return, or None for a failure."""
        if value is None:
            return replace(self, teacher_failures=self.teacher_failures + 1)
        return replace(self, teacher=self.teacher.plus(value, luck))

    def with_failure(self) -> "Results":
        return replace(self, learner=Returns())

    def with_learner(self, value: float, luck: float, verified: bool) -> tuple["Results", Verdict]:
        """Judge a return. If the `verified` controller itself flew, it corrects the level.

        A dropped controller's return is not kept: it would pass for noise, and hide the next drop.
        """
        learner, noise = self.learner.plus(value, luck), self._noise()
        value = float(self._fair(learner)[-1])
        level = value if self.level is None else self.level
        if verified:
            level = (level + value) / 2
        if verified or value + noise >= level:
            verdict, level = Verdict.KEPT_UP, max(level, value - noise)
        elif value + _DROP * noise >= level:
            verdict = Verdict.UNCLEAR
        else:
            return self, Verdict.DROPPED
        return replace(self, learner=learner, level=level), verdict

    def fell_short(self, promised: float) -> bool:
        """Whether the last episode showed little of a `promised` gain large enough to see."""
        if len(self.learner) < 2 or promised < _VISIBLE * self._noise():
            return False
        return bool(np.diff(self._fair(self.learner))[-1] < _KEPT_PROMISE * promised)

    def beat_teacher(self, criterion: Criterion, fewest: int) -> bool:
        """Whether the latest episodes beat the teacher's by the criterion and by more than chance.

        The criterion makes no allowance for luck, as a poor controller can cause its own.
        """
        if len(self.teacher) < max(2, fewest):
            # Then it must have failed, which the learner has not of late.
            return len(self.learner) >= 4 and self.teacher_failures >= 2
        return any(
            self.learner[-count:].clearly_above(self.teacher, confidence)
            and _score(criterion, self.learner[-count:]) > _score(criterion, self.teacher)
            for count, confidence in _WINDOWS.items()
            if fewest <= count <= len(self.learner)
        )

    def trail_teacher(self) -> bool:
        """Whether the learner has had its chance, and is stuck below the teacher."""
        if len(self.teacher) < 2 or len(self.learner) < _CHANCE:
            return False
        earlier, later = self.learner[-_CHANCE : -_CHANCE // 2], self.learner[-_CHANCE // 2 :]
        behind = self.teacher.clearly_above(later, _CONFIDENCE)
        return behind and not later.clearly_above(earlier, _CONFIDENCE)

    def _noise(self) -> float:
        """The returns' standard deviation, from the changes between episodes; outliers aside."""
        changes = np.abs(np.diff(self._fair(self.learner[-_RECENT:])))
        if len(changes) < _RECENT // 2:
            changes = np.append(changes, np.abs(np.diff(self._fair(self.teacher))))
        return float(np.quantile(changes, 0.6)) if len(changes) else 0.0

    def _fair(self, returns: Returns) -> Array:
        """What these returns would have been with the usual luck."""
        worth, usual = self._luck
        return returns.values - worth * (returns.luck - usual)

    @cached_property
    def _luck(self) -> tuple[float, float]:
        worth = worth_of_luck(self.teacher, self.learner[-_RECENT:])
        return worth, worth and float(np.append(self.teacher.luck, self.learner.luck).mean())


def _score(criterion: Criterion, returns: Returns) -> float:
    return criterion(Outcomes(returns.values[None], np.zeros((1, len(returns)), dtype=bool)))
