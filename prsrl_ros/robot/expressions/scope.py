"""What expressions are evaluated on, and what they remember from one period to the next."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from prsrl_ros.robot.frames import FrameTree
from prsrl_ros.robot.geometry import wrapped
from prsrl_ros.robot.paths import Progress


@dataclass(slots=True)
class Reading:
    """The latest value of one signal."""

    value: Any = None
    message: Any = None
    heard_sec: float = 0.0
    taken_sec: float = 0.0  # by the sender's stamp if it gives one, which has no jitter


class Change:
    """How a value moved between its last two readings."""

    def __init__(self) -> None:
        self.amount = self.seconds = 0.0  # both 0 until there were two
        self.rate: float | None = None
        self._last: tuple[float, float] | None = None

    def note(
        self, value: float, at_sec: float, *, angle: bool = False, smoothing_sec: float = 0.0
    ) -> None:
        last_value, last_sec = self._last or (value, math.inf)
        if at_sec == last_sec:
            return
        self._last = value, at_sec
        if at_sec < last_sec:  # the first reading, or the clock has jumped back
            self.amount, self.seconds, self.rate = 0.0, 0.0, None
            return
        self.amount = wrapped(value - last_value) if angle else value - last_value
        self.seconds = at_sec - last_sec
        rate, kept = self.amount / self.seconds, smoothing_sec / (smoothing_sec + self.seconds)
        self.rate = rate if self.rate is None else rate + kept * (self.rate - rate)


@dataclass(kw_only=True)
class Scope:
    """Entries of `state` and `action` are numbers, or for many steps at once arrays."""

    state: Any = ()
    action: Any = ()
    readings: list[Reading] = field(default_factory=list)  # one for each of the config's signals
    frames: FrameTree | None = None
    now_sec: float = 0.0
    changes: dict[int, Change] = field(default_factory=lambda: defaultdict(Change))
    progress: dict[int, Progress] = field(default_factory=lambda: defaultdict(Progress))

    def moment(self, sensors: Sequence[int], *, with_frames: bool) -> float:
        """The time of a value that was just computed from these signals."""
        if len(sensors) == 1 and not with_frames:
            return self.readings[sensors[0]].taken_sec
        readings = [self.readings[slot] for slot in sensors]
        heard = {reading.heard_sec for reading in readings}
        if with_frames and self.frames and self.frames.newest_sec > -math.inf:
            return max(self.frames.newest_sec, *heard, -math.inf)
        if len({id(reading.message) for reading in readings}) == 1:
            return readings[0].taken_sec
        return max(heard, default=self.now_sec)
