"""The robot's own time in a bag. A simulation runs slower or faster than its recorder's clock."""

import struct
from array import array
from bisect import bisect_right
from collections.abc import Iterable

import numpy as np

from prsrl_ros.runs.bags.reader import Bag

_CLOCK, _CLOCK_TYPE = "/clock", "rosgraph_msgs/msg/Clock"
_PACE_TOLERANCE = 0.05
_LEAST_SPAN_SEC = 2.0  # over which a pace can be told


class Timeline:
    """By /clock if the bag has it, else by a sensor's stamps if they keep another pace.

    Otherwise it is the time at which messages were recorded. It never goes back: where the
    simulation was reset it stands still, and `resets` counts one more.
    """

    def __init__(self, bag: Bag, sensors: Iterable[str]) -> None:
        self.resets = 0
        self._origin_ns: int | None = None
        if bag.types.get(_CLOCK) == _CLOCK_TYPE:
            recorded_ns, told_sec = _stamps(bag, _CLOCK)
        else:
            recorded_ns, told_sec = _stamps_at_another_pace(bag, sensors)
        steps = np.diff(told_sec, prepend=told_sec[:1])
        self.is_simulated = bool(recorded_ns)
        self._recorded_ns = recorded_ns
        self._told_sec = array("d", np.cumsum(np.maximum(steps, 0)))
        self._resets_ns = [recorded_ns[index] for index in np.flatnonzero(steps < 0)]
        self.duration_sec = self._told_sec[-1] if recorded_ns else bag.duration_sec

    def seconds(self, recorded_ns: int) -> float:
        """Since the first message that was asked about. Ask in order of time."""
        if self._origin_ns is None:
            self._origin_ns = recorded_ns
        if not self.is_simulated:
            return (recorded_ns - self._origin_ns) / 1e9
        self.resets = bisect_right(self._resets_ns, recorded_ns)
        return self._told(recorded_ns) - self._told(self._origin_ns)

    def _told(self, recorded_ns: int) -> float:
        after = bisect_right(self._recorded_ns, recorded_ns)
        if not 0 < after < len(self._recorded_ns):
            return self._told_sec[max(after - 1, 0)]
        (start_ns, end_ns), told = self._recorded_ns[after - 1 : after + 1], self._told_sec
        share = (recorded_ns - start_ns) / (end_ns - start_ns)
        return told[after - 1] + share * (told[after] - told[after - 1])


_Stamps = tuple["array[int]", "array[float]"]


def _stamps(bag: Bag, topic: str) -> _Stamps:
    """When each message was recorded, and the time with which it starts."""
    recorded_ns, told_sec = array("q"), array("d")
    for _, time_ns, data in bag.serialised([topic]):
        seconds, nanoseconds = struct.unpack_from("<iI" if data[1] else ">iI", data, 4)
        recorded_ns.append(time_ns)
        told_sec.append(seconds + nanoseconds / 1e9)
    return recorded_ns, told_sec


def _stamps_at_another_pace(bag: Bag, sensors: Iterable[str]) -> _Stamps:
    none: _Stamps = array("q"), array("d")
    for topic in sorted(sensors, key=bag.count, reverse=True):
        _, _, message = next(bag.messages([topic]))
        if next(iter(vars(message)), "") != "header":
            continue
        recorded_ns, told_sec = _stamps(bag, topic)
        steps, span_sec = np.diff(told_sec), (recorded_ns[-1] - recorded_ns[0]) / 1e9
        if span_sec < _LEAST_SPAN_SEC or np.mean(steps > 0) < 0.99:  # no clock to go by
            continue
        same_pace = abs(steps[steps > 0].sum() / span_sec - 1) < _PACE_TOLERANCE
        typical = np.median(steps) / max(np.median(np.diff(recorded_ns)) / 1e9, 1e-9)
        return none if same_pace or abs(typical - 1) < _PACE_TOLERANCE else (recorded_ns, told_sec)
    return none
