"""What real episodes say: whether a policy held up, and whether the teacher is beaten."""

from dataclasses import dataclass, field, replace
from enum import Enum

import numpy as np
from scipy.special import stdtrit

from prsrl_ros.learning.criteria import Criterion, Outcomes
from prsrl_ros.learning.experience import EMPTY, Array

_REMEMBERED = 40  # episodes
_DROP = 3.0  # standard deviations
_CONFIDENCE = 0.99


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

    def with_teacher(self, value: float) -> "Results":
        return replace(self, teacher=np.append(self.teacher, value)[-_REMEMBERED:])

    def with_failure(self) -> "Results":
        return replace(self, learner=EMPTY)

    def with_learner(
        self, value: float, verified: bool, criterion: Criterion
    ) -> tuple["Results", Verdict]:
        """Judge a return. If the `verified` controller itself flew, it corrects the level."""
        noise = self._noise()
        level = value if self.level is None else self.level
        if verified:
            level = (level + value) / 2
        if verified or _score(criterion, value + noise) >= _score(criterion, level):
            verdict, level = Verdict.KEPT_UP, max(level, value - noise)
        elif _score(criterion, value + _DROP * noise) >= _score(criterion, level):
            verdict = Verdict.UNCLEAR
        else:
            verdict = Verdict.DROPPED
        learner = np.append(self.learner, value)[-_REMEMBERED:]
        return replace(self, learner=learner, level=level), verdict

    def beat_teacher(self, criterion: Criterion) -> bool:
        """Whether the latest few episodes beat the teacher's by more than luck would."""
        teacher = self.teacher
        counts = (1, 2, 4, 8, 16, 32) if len(teacher) > 1 else ()
        for count in (count for count in counts if count <= len(self.learner)):
            latest = self.learner[-count:]
            freedom = len(teacher) + count - 2
            variance = (teacher.var() * len(teacher) + latest.var() * count) / freedom
            luck = stdtrit(freedom, _CONFIDENCE) * np.sqrt(
                variance / count + variance / len(teacher)
            )
            if _score(criterion, latest - luck) > _score(criterion, teacher):
                return True
        return False

    def _noise(self) -> float:
        """The returns' standard deviation. Only falls are counted, as rises may be progress."""
        falls = np.diff(self.learner[-12:]).clip(max=0)
        return float(np.sqrt((falls**2).mean())) if len(falls) else 0.0


def _score(criterion: Criterion, returns: Array | float) -> float:
    returns = np.atleast_2d(returns)
    return criterion(Outcomes(returns, np.zeros(returns.shape, dtype=bool)))
