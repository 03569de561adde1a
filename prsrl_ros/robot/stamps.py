"""The time in a command: a header's stamp, or PX4's `timestamp` in microseconds."""

from typing import Any

_NS_IN_SEC = 10**9
_NS_IN_US = 1000


def set_stamp(message: Any, time_ns: int, period_sec: float) -> None:
    """A trajectory's stays at zero, which means at once. Its point is due in one period."""
    if not hasattr(message, "joint_names") or not getattr(message, "points", None):
        _write(message, time_ns)
    elif not ((due := message.points[0].time_from_start).sec or due.nanosec):
        due.sec, due.nanosec = divmod(round(period_sec * _NS_IN_SEC), _NS_IN_SEC)


def advance_stamp(message: Any, elapsed_sec: float) -> None:
    """Keep the sender's own clock, which need not be ours. A stamp that it left at zero stays."""
    if time_ns := _read(message):
        _write(message, max(time_ns + round(elapsed_sec * _NS_IN_SEC), 0))


def _read(message: Any) -> int:
    if hasattr(message, "header"):
        return message.header.stamp.sec * _NS_IN_SEC + message.header.stamp.nanosec
    return message.timestamp * _NS_IN_US if _has_timestamp(message) else 0


def _write(message: Any, time_ns: int) -> None:
    if hasattr(message, "header"):
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(time_ns, _NS_IN_SEC)
    elif _has_timestamp(message):
        message.timestamp = time_ns // _NS_IN_US


def _has_timestamp(message: Any) -> bool:
    return isinstance(getattr(message, "timestamp", None), int)
