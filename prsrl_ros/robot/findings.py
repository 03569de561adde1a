"""The results of the checks that come before a robot is moved."""

import time
from collections import deque
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

import numpy as np

_WINDOW = 200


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
    """When the latest messages of one topic came."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=_WINDOW)

    def note(self) -> None:
        self._times.append(time.monotonic())

    def __str__(self) -> str:
        gaps = np.diff(np.array(self._times))
        if not len(gaps):
            return "one message" if self._times else "no message"
        return f"{1 / gaps.mean():.3g} Hz, longest gap {1000 * gaps.max():.0f} ms"
