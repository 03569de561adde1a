"""The command message, and the topics on which others command or permit."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.plants.checks import finite_vector
from prsrl_ros.robot.actions import HOLD, ActionEntry
from prsrl_ros.robot.field_group import FieldGroup
from prsrl_ros.robot.fields import Field, numbers
from prsrl_ros.robot.section import Section
from prsrl_ros.robot.writing import at_every_point, change, has_later_points, put, put_constant
from prsrl_ros.settings.schema import as_text

DEFAULT_DEADMAN_AGE_SEC = 0.25


@dataclass(frozen=True, kw_only=True)
class Command:
    """The topic that drives the robot, and where each action goes in its message."""

    KEYS: ClassVar = "topic type frame_id constants"

    topic: str
    type: str
    frame_id: str
    entries: tuple[ActionEntry, ...]
    constants: tuple[tuple[Field, str], ...]  # as text, until the field's type is known

    @classmethod
    def parse(cls, section: Section, entries: tuple[ActionEntry, ...]) -> "Command":
        given = section.mapping("constants") if "constants" in section else {}
        constants = tuple(_constants(f"{section.path}.constants", "", given))
        writers: dict[str, str] = {}
        for name, field in [
            *((e.name, e.field) for e in entries),
            *(("a constant", f) for f, _ in constants),
        ]:
            if str(field) in writers:
                raise InputError(
                    f"robot.action: {writers[str(field)]} and {name} both write {field}"
                )
            writers[str(field)] = name
        return cls(
            topic=section.graph_name("topic"),
            type=section.message_type("type"),
            frame_id=section.text("frame_id", ""),
            entries=entries,
            constants=constants,
        )

    def write(self, message: Any, action: ArrayLike) -> None:
        """Fill `message` with the constants and `action`, clipped to its bounds, but no stamp."""
        values = finite_vector("action", action, tuple(entry.name for entry in self.entries))
        for field, text in self.constants:
            put_constant(field, message, text)
        for entry, value in zip(self.entries, values.tolist(), strict=True):
            put(entry.field, message, min(max(value, entry.bounds[0]), entry.bounds[1]))
        if self.frame_id:
            if not hasattr(message, "header"):
                raise InputError(f"robot.command.frame_id is given, but {self.type} has no header")
            message.header.frame_id = self.frame_id

    def correct(self, message: Any, action: Array) -> None:
        """Move the actions in the controller's message. All points of a trajectory move alike."""
        if not has_later_points(message) and self._group.read(message):
            self._group.write(message, action.tolist())
            return
        advice = self.read(message)
        for entry, value, advised in zip(
            self.entries, action.tolist(), advice.tolist(), strict=True
        ):
            if value == advised:
                continue
            first, *later = at_every_point(entry.field, message)
            change(first, message, value)
            for field in later:
                with suppress(InputError):  # a point that lacks it
                    old = field.read(message)
                    low, high = min(entry.bounds[0], old), max(entry.bounds[1], old)
                    change(field, message, min(max(old + value - advised, low), high))

    def stop(self, message: Any) -> None:
        """Put the stop values into the controller's message, and change nothing else."""
        for entry in self.entries:
            if entry.stop is not None and entry.stop is not HOLD:
                for field in at_every_point(entry.field, message):
                    put(field, message, entry.stop)

    def read(self, message: Any) -> Array:
        """The action in a message, unclipped. One that is not believable is an `InputError`."""
        values = self._group.read(message)
        return np.array(values or [entry.field.read(message) for entry in self.entries])

    @cached_property
    def _group(self) -> FieldGroup:
        return FieldGroup([entry.field for entry in self.entries])

    def check_whole(self) -> None:
        """A message that we make ourselves must have no hole in an array, which would be a zero."""
        arrays: dict[str, set[int | str]] = defaultdict(set)
        for field in (*(entry.field for entry in self.entries), *(f for f, _ in self.constants)):
            if (key := field.steps[-1][1]) is not None:
                arrays[str(field).rpartition("[")[0]].add(key)
        joints = {key for keys in arrays.values() for key in keys if isinstance(key, str)}
        for array, keys in arrays.items():
            for key in sorted(joints) or range(len(keys)):
                if key not in keys:
                    raise InputError(
                        f"robot.action: nothing writes {array}[{key}], which would be sent as 0: "
                        "give it in robot.command.constants"
                    )

    def unmapped(self, message: Any, blank: Any) -> list[str]:
        """The fields of someone's command that are set to a number, and are no action.

        `blank` is a new message of the same type.
        """
        mapped = {entry.field.resolved(message) for entry in self.entries}
        turned = tuple(e.field.resolved(message) for e in self.entries if e.field.angle)
        mapped.add("timestamp")
        defaults = dict(numbers(blank))
        return [
            path
            for path, value in numbers(message)
            if path not in mapped
            and not path.startswith(turned)
            and value != defaults.get(path)
            and math.isfinite(value)
        ]


@dataclass(frozen=True, kw_only=True)
class CommandSource:
    """A topic of the command's type, the controller's, a person's, or what was applied."""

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


def _constants(where: str, path: str, value: object) -> Iterator[tuple[Field, str]]:
    """Each single value in nested sections and lists, with its path."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _constants(where, f"{path}.{key}".lstrip("."), inner)
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from _constants(where, f"{path}[{index}]", inner)
    else:
        yield Field.parse(f"a key of {where}", path), as_text(where, value)
