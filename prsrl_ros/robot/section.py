"""Strict reading of one section of the robot's configuration."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from prsrl_ros.errors import InputError, unknown
from prsrl_ros.robot.fields import Field
from prsrl_ros.settings.schema import as_bool, as_float, as_floats, as_int, as_section, as_text

Range = tuple[float, float]
UNLIMITED: Range = (-math.inf, math.inf)
MAX_ENTRIES = 256

_NAME = r"[A-Za-z_]\w*"


class Section:
    """A map whose keys must be among `keys`. A value that is read with no default is required.

    Every error starts with the full name of the value, such as `robot.state.tilt.limits`.
    """

    def __init__(self, path: str, values: object, keys: str) -> None:
        self.path = path
        self._values = as_section(path, values)
        for key in self._values:
            if key not in keys.split():
                raise InputError(f"{path}: {unknown('key', str(key), keys.split())}")

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def error(self, key: str, complaint: str) -> InputError:
        return InputError(f"{self._name(key)} {complaint}")

    def section(self, key: str, keys: str) -> "Section":
        return Section(self._name(key), self._value(key), keys)

    def entries(self, key: str, keys: str) -> Iterator[tuple[str, "Section"]]:
        """The sections under `key` that the user named, in the order in which they are written."""
        named = self.named(key)
        return ((name, named.section(name, keys)) for name in named.names())

    def named(self, key: str) -> "Section":
        """The section under `key`, whose own keys are names of the user's choice."""
        entries = as_section(self._name(key), self._value(key))
        if not 1 <= len(entries) <= MAX_ENTRIES:
            raise self.error(key, f"must have 1 to {MAX_ENTRIES} entries, not {len(entries)}")
        for name in entries:
            if not isinstance(name, str) or not re.fullmatch(_NAME, name, re.ASCII):
                raise self.error(key, f"has an entry {name!r}: use letters, digits and _")
        return Section(self._name(key), entries, " ".join(entries))

    def mapping(self, key: str) -> dict[str, Any]:
        """The section under `key`, as it was written."""
        return as_section(self._name(key), self._value(key))

    def names(self) -> list[str]:
        return list(self._values)

    def is_section(self, key: str) -> bool:
        return isinstance(self._values.get(key), Mapping)

    def text(self, key: str, default: str | None = None) -> str:
        return as_text(self._name(key), self._value(key, default))

    def flag(self, key: str, default: bool) -> bool:
        return as_bool(self._name(key), self._value(key, default))

    def index(self, key: str) -> int:
        index = as_int(self._name(key), self._value(key))
        if index < 0:
            raise self.error(key, f"counts from 0, so cannot be {index}")
        return index

    def number(self, key: str, default: float | None = None) -> float:
        number = as_float(self._name(key), self._value(key, default))
        if math.isinf(number):
            raise self.error(key, f"must be finite, not {number}")
        return number

    def positive(self, key: str, default: float | None = None, *, infinite: bool = False) -> float:
        value = self._value(key, default)
        number = as_float(self._name(key), value) if infinite else self.number(key, default)
        if number <= 0:
            raise self.error(key, f"must be above 0, not {number:g}")
        return number

    def range(self, key: str, default: Range | None = None) -> Range:
        """`[low, high]`, or one number for plus and minus that."""
        value = self._value(key, default)
        if isinstance(value, str) and "," in value and "[" not in value:
            raise self.error(key, f"is '{value}': write [low, high], and decimals with a point")
        ends = as_floats(self._name(key), value)
        if len(ends) == 1 and "[" not in as_text(key, value):
            ends = (-ends[0], ends[0])
        if len(ends) != 2 or not ends[0] < ends[1]:
            raise self.error(
                key, f"must be [low, high] with low < high, or one positive number, not {value!r}"
            )
        return ends[0], ends[1]

    def field(self, key: str) -> Field:
        return Field.parse(self._name(key), self.text(key))

    def graph_name(self, key: str) -> str:
        """The name of a topic or a service."""
        name = self.text(key)
        if not re.fullmatch(rf"(~?/)?{_NAME}(/{_NAME})*", name, re.ASCII):
            raise self.error(key, f"must be a ROS name such as odom or /arm/odom, not '{name}'")
        return name

    def message_type(self, key: str) -> str:
        """As `package/msg/Name`, also if the `msg` was left out."""
        name = self.text(key)
        match = re.fullmatch(r"([a-z]\w*)/(?:msg/)?([A-Z]\w*)", name, re.ASCII)
        if not match:
            raise self.error(key, f"must be a type such as nav_msgs/msg/Odometry, not '{name}'")
        return f"{match[1]}/msg/{match[2]}"

    def _name(self, key: str) -> str:
        return f"{self.path}.{key}"

    def _value(self, key: str, default: object = None) -> Any:
        value = self._values.get(key, default)
        if value is None:
            raise self.error(key, "has no value" if key in self else "is required")
        return value
