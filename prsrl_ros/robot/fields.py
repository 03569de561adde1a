"""Paths to the numbers in a message, such as `twist.linear.x`, `data[2]` or `position[elbow]`.

A message is any object with attributes: rclpy's, those that `rosbags` decodes, or a test's.
"""

import math
import re
from collections.abc import Iterator, Sized
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from prsrl_ros.errors import InputError, unknown
from prsrl_ros.plants.plausible import ABSURD

_PART = r"([A-Za-z_]\w*)(?:\[([^\[\]]+)\])?"
_ANGLES = ("roll", "pitch", "yaw")
_NAME_LISTS = ("name", "joint_names")
_UNREADABLE = (AttributeError, IndexError, KeyError, TypeError, ValueError)

Step = tuple[str, int | str | None]
"""An attribute and, if that is an array, the index or the joint's name."""


@dataclass(frozen=True)
class Field:
    """One number in a message. With an `angle`, the steps lead to a quaternion."""

    steps: tuple[Step, ...]
    angle: str = ""

    @classmethod
    def parse(cls, name: str, text: str) -> "Field":
        """`text` is a path, or a path inside `roll(...)`, `pitch(...)` or `yaw(...)`."""
        call = re.fullmatch(r"(\w+)\(\s*(.*?)\s*\)", text)
        angle, path = call.groups() if call else ("", text)
        if angle and angle not in _ANGLES:
            raise InputError(f"{name}: {unknown('angle', angle, _ANGLES)}")
        if not re.fullmatch(rf"{_PART}(\.{_PART})*", path, re.ASCII):
            raise InputError(
                f"{name} must be a path like twist.linear.x, data[0] or position[elbow], "
                f"not '{text}'"
            )
        return cls(tuple((part, _key(key)) for part, key in re.findall(_PART, path)), angle)

    def __str__(self) -> str:
        path = ".".join(part if key is None else f"{part}[{key}]" for part, key in self.steps)
        return f"{self.angle}({path})" if self.angle else path

    def read(self, message: Any) -> float:
        """A finite, believable number, or an `InputError` that names the field."""
        value = self._follow(message, self.steps)
        try:
            number = _angle(self.angle, value) if self.angle else float(value + 0.0)
        except _UNREADABLE:
            raise self._wrong_kind(value) from None
        if not abs(number) < ABSURD:
            raise InputError(f"{self} is {number:g}")
        return number

    def write(self, message: Any, value: float) -> None:
        """Set the field, growing its array as needed. Whole-number fields are rounded."""
        parent = self._follow(message, self.steps[:-1])
        part, key = self.steps[-1]
        target = self._follow(parent, ((part, None),))
        if key is None:
            setattr(parent, part, self._like(target, value))
            return
        if isinstance(key, str):
            names = self._joint_names(message)
            if key not in names:
                names.append(key)
            key = names.index(key)
        if hasattr(target, "extend"):
            target.extend([0.0 if isinstance(target, list) else 0] * (key + 1 - len(target)))
        target[key] = self._like(self._follow(parent, ((part, key),)), value)

    def resolved(self, message: Any) -> str:
        """The path with each joint's name replaced by its index in `message`."""
        steps = tuple(
            (part, self._joint_index(message, key) if isinstance(key, str) else key)
            for part, key in self.steps
        )
        return str(Field(steps))

    def check(self, blank: Any) -> None:
        """Refuse a path that a new message of its type shows to be wrong.

        Arrays in a new message are empty, so what lies inside them is checked on first reading.
        """
        value = blank
        for part, key in self.steps:
            value = self._follow(value, ((part, None),))
            if key is not None:
                if not _is_array(value):
                    raise InputError(f"{self}: '{part}' is not an array")
                if isinstance(key, str):
                    self._joint_names(blank)
                return
        if not (_is_quaternion(value) if self.angle else isinstance(value, Real)):
            raise self._wrong_kind(value)

    def _follow(self, message: Any, steps: tuple[Step, ...]) -> Any:
        value = message
        for part, key in steps:
            try:
                value = getattr(value, part)
            except AttributeError:
                raise InputError(f"{self}: {unknown('field', part, _attributes(value))}") from None
            if key is not None:
                index = key if isinstance(key, int) else self._joint_index(message, key)
                if not _is_array(value):
                    raise InputError(f"{self}: '{part}' is not an array")
                if index >= len(value):
                    raise InputError(f"{self}: '{part}' is too short, with {len(value)} entries")
                value = value[index]
        return value

    def _joint_index(self, message: Any, joint: str) -> int:
        names = self._joint_names(message)
        if joint not in names:
            raise InputError(f"{self}: {unknown('joint', joint, names)}")
        return names.index(joint)

    def _joint_names(self, message: Any) -> list[str]:
        for attribute in _NAME_LISTS:
            if isinstance(names := getattr(message, attribute, None), list):
                return names
        raise InputError(f"{self}: the message has no list of joint names, so give an index from 0")

    def _like(self, old: object, value: float) -> float:
        if isinstance(old, bool) or not isinstance(old, Real):
            raise self._wrong_kind(old)
        return round(value) if isinstance(old, Integral) else value

    def _wrong_kind(self, value: object) -> InputError:
        wanted = "a unit quaternion" if self.angle else "a number"
        return InputError(f"{self} must be {wanted}, but is {value!r:.80}")


def numbers(message: Any, prefix: str = "") -> Iterator[tuple[str, float]]:
    """The path and the value of every number in a message, outside its header and layout."""
    if isinstance(message, Real):
        yield prefix, float(message)
    elif _is_array(message):
        for index, item in enumerate(message):
            yield from numbers(item, f"{prefix}[{index}]")
    else:
        for part in _attributes(message):
            if part not in ("header", "layout"):
                yield from numbers(getattr(message, part), f"{prefix}.{part}".lstrip("."))


def wrapped(angle: float) -> float:
    """The same direction in [-pi, pi]."""
    return math.remainder(angle, math.tau)


def _key(text: str) -> int | str | None:
    key = text.strip().strip("'\"")
    return int(key) if key.isdecimal() else key if text else None


def _attributes(message: Any) -> list[str]:
    if hasattr(message, "get_fields_and_field_types"):
        return list(message.get_fields_and_field_types())
    return [name for name in getattr(message, "__dict__", ()) if not name.startswith("_")]


def _is_array(value: object) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str | bytes)


def _is_quaternion(value: object) -> bool:
    return all(hasattr(value, part) for part in "xyzw")


def _angle(angle: str, quaternion: Any) -> float:
    """As in REP 103: rotations about the fixed x, y and z axes, in that order."""
    x, y, z, w = (float(getattr(quaternion, part)) for part in "xyzw")
    squared_length = x * x + y * y + z * z + w * w
    if not 0.9 < squared_length < 1.1:
        raise ValueError(squared_length)
    if angle == "roll":
        return math.atan2(2 * (w * x + y * z), w * w - x * x - y * y + z * z)
    if angle == "pitch":
        return math.asin(min(max(2 * (w * y - z * x) / squared_length, -1.0), 1.0))
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
