"""The command message, and the topics on which others command or permit."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.plants.checks import finite_vector
from prsrl_ros.robot.actions import ActionEntry
from prsrl_ros.robot.fields import numbers
from prsrl_ros.robot.section import Section

DEFAULT_DEADMAN_AGE_SEC = 0.25


@dataclass(frozen=True, kw_only=True)
class Command:
    """The topic that drives the robot, and where each action goes in its message."""

    KEYS: ClassVar = "topic type frame_id"

    topic: str
    type: str
    frame_id: str
    entries: tuple[ActionEntry, ...]

    @classmethod
    def parse(cls, section: Section, entries: tuple[ActionEntry, ...]) -> "Command":
        _check_coverage(entries)
        return cls(
            topic=section.graph_name("topic"),
            type=section.message_type("type"),
            frame_id=section.text("frame_id", ""),
            entries=entries,
        )

    def write(self, message: Any, action: ArrayLike) -> None:
        """Fill `message` with `action`, clipped to its bounds. Its stamp is left to the sender."""
        values = finite_vector("action", action, tuple(entry.name for entry in self.entries))
        for entry, value in zip(self.entries, values.tolist(), strict=True):
            entry.field.write(message, min(max(value, entry.bounds[0]), entry.bounds[1]))
        if self.frame_id:
            if not hasattr(message, "header"):
                raise InputError(f"robot.command.frame_id is given, but {self.type} has no header")
            message.header.frame_id = self.frame_id

    def read(self, message: Any) -> Array:
        """The action in a message, unclipped. One that is not believable is an `InputError`."""
        return np.array([entry.field.read(message) for entry in self.entries])

    def unmapped(self, message: Any, blank: Any) -> list[str]:
        """The fields of someone's command that would be lost on the way through the action.

        `blank` is a new message of the same type.
        """
        mapped = {entry.field.resolved(message) for entry in self.entries}
        defaults = dict(numbers(blank))
        return [
            path
            for path, value in numbers(message)
            if path not in mapped and value != defaults.get(path)
        ]


@dataclass(frozen=True, kw_only=True)
class CommandSource:
    """A topic of the command's type, from the existing controller or from a person."""

    KEYS: ClassVar = "topic max_age_sec"

    topic: str
    max_age_sec: float

    @classmethod
    def parse(cls, section: Section, default_age_sec: float) -> "CommandSource":
        return cls(
            topic=section.graph_name("topic"),
            max_age_sec=section.positive("max_age_sec", default_age_sec),
        )


@dataclass(frozen=True, kw_only=True)
class Deadman:
    """A button of a sensor_msgs/Joy topic that must be held for the learner to act."""

    KEYS: ClassVar = "topic button max_age_sec"

    topic: str
    button: int
    max_age_sec: float

    @classmethod
    def parse(cls, section: Section) -> "Deadman":
        return cls(
            topic=section.graph_name("topic"),
            button=section.index("button"),
            max_age_sec=section.positive("max_age_sec", DEFAULT_DEADMAN_AGE_SEC),
        )

    def is_held(self, joy: Any) -> bool:
        return self.button < len(joy.buttons) and bool(joy.buttons[self.button] > 0)


def _check_coverage(entries: tuple[ActionEntry, ...]) -> None:
    """No field is written twice, and no array has a hole, which would be sent as a zero."""
    writers: dict[str, str] = {}
    arrays: dict[str, set[int | str]] = defaultdict(set)
    for entry in entries:
        other = writers.setdefault(str(entry.field), entry.name)
        if other != entry.name:
            raise InputError(f"robot.action: {other} and {entry.name} both write {entry.field}")
        if (key := entry.field.steps[-1][1]) is not None:
            arrays[str(entry.field).rpartition("[")[0]].add(key)
    joints = {key for keys in arrays.values() for key in keys if isinstance(key, str)}
    for array, keys in arrays.items():
        for key in sorted(joints) or range(len(keys)):
            if key not in keys:
                raise InputError(
                    f"robot.action: nothing writes {array}[{key}], which would be sent as 0"
                )
