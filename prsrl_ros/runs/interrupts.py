"""Ctrl-C that waits while a run is being saved."""

from collections.abc import Iterator
from contextlib import contextmanager

_holders: list[object] = []
_waiting: list[int] = []


def interrupt(number: int, _: object) -> None:
    """A signal handler that raises `KeyboardInterrupt`, though not inside `uninterrupted`."""
    if not _holders:
        raise KeyboardInterrupt
    _waiting.append(number)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """It installs no handler, so a program that has its own, such as rclpy's, keeps it."""
    _holders.append(None)
    try:
        yield
    finally:
        _holders.pop()
    if _waiting and not _holders:
        _waiting.clear()
        raise KeyboardInterrupt
