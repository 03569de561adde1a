"""The results of the checks that come before a robot is moved."""

from collections import deque
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

_WINDOW_SEC = 4.0


class Level(Enum):
    OK = "ok"
    NOTE = "note"
    FAIL = "FAIL"


class Finding(NamedTuple):
    level: Level
    text: str

    @classmethod
    def of(cls, passed: bool, text: str) -> "Finding":
        return cls(Level.OK if passed else Level.FAIL, text)

    def __str__(self) -> str:
        return f"{self.level.value:<5}{self.text}"


def failures(findings: Iterable[Finding]) -> str:
    """What failed, in one line, or nothing."""
    return "; ".join(finding.text for finding in findings if finding.level is Level.FAIL)


class Arrivals:
    """The recent gaps between the messages of one topic."""

    def __init__(self, max_age_sec: float) -> None:
        self._max_age_sec = max_age_sec
        self._gaps: deque[tuple[float, float]] = deque()  # when each ended, and its length
        self._last_sec: float | None = None

    @property
    def heard(self) -> bool:
        return self._last_sec is not None

    def note(self, now_sec: float, *, after_rest: bool = False) -> None:
        """A gap `after_rest` may be of any length."""
        gaps, gap_sec = (
            self._gaps,
            now_sec - (now_sec if self._last_sec is None else self._last_sec),
        )
        if gap_sec > 0 and not (after_rest and gap_sec > self._max_age_sec):
            gaps.append((now_sec, gap_sec))
        while gaps and not 0 <= now_sec - gaps[0][0] <= _WINDOW_SEC:
            gaps.popleft()
        self._last_sec = now_sec

    def finding(self, subject: str) -> Finding:
        gaps = [gap_sec for _, gap_sec in self._gaps]
        if not gaps:
            return Finding(Level.OK, f"{subject}: {'one' if self.heard else 'no'} message")
        text = f"{subject}: {len(gaps) / sum(gaps):.3g} Hz, longest gap {1000 * max(gaps):.0f} ms"
        if max(gaps) <= self._max_age_sec:
            return Finding(Level.OK, text)
        return Finding(
            Level.FAIL, f"{text}, which is above its max_age_sec of {self._max_age_sec:.3g}"
        )
