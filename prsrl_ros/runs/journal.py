"""A run's events, each with its episode. The checkpoint holds them, and events.csv shows them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from prsrl_ros.errors import InputError
from prsrl_ros.learning.supervisor.events import Event
from prsrl_ros.runs.atomic import replacing
from prsrl_ros.runs.episode_log import csv_line

EVENTS_FILE = "events.csv"
_HEADING = csv_line(("episode", "step", "event", "level", "reason"))


class Entry(NamedTuple):
    episode: int  # 0 before the first
    event: Event

    @classmethod
    def from_plain(cls, episode: int, step: int | None, kind: str, reason: str) -> "Entry":
        return cls(episode, Event(kind, reason, step))

    def plain(self) -> tuple[int, int | None, str, str]:
        return self.episode, self.event.step, self.event.kind, self.event.reason

    def __str__(self) -> str:
        return self.event.line(self.episode)


def latest(journal: Sequence[Entry], *kinds: str) -> Entry | None:
    return next((entry for entry in reversed(journal) if entry.event.kind in kinds), None)


def write_events(path: Path, journal: Sequence[Entry]) -> None:
    with replacing(path, durable=False) as stream:
        stream.write(_HEADING)
        for episode, event in journal:
            step = "" if event.step is None else event.step
            level = "warning" if event.is_warning else "info"
            stream.write(csv_line((episode, step, event.kind, level, event.reason)))


def check_events(path: Path) -> None:
    """Refuse a file in that place which is not ours. A power cut may have emptied ours."""
    try:
        with path.open("rb") as stream:
            ours = _HEADING.startswith(stream.read(len(_HEADING)))
    except OSError:
        ours = not os.path.lexists(path)
    if not ours:
        raise InputError(f"a run would replace {path}: move that, or choose another out")
