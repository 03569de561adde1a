"""Paths to the numbers in a message, such as `twist.linear.x`, `data[2]` or `position[elbow]`.

A message is any object with attributes: rclpy's, those that `rosbags` decodes, or a test's.
"""

import re
from array import array
from collections.abc import Iterator, Sized
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from prsrl_ros.errors import InputError, unknown
from prsrl_ros.plants.plausible import ABSURD
from prsrl_ros.robot.geometry import ANGLES, is_quaternion, quaternion_of

_PART = r"([A-Za-z_]\w*)(?:\[([^\[\]]+)\])?"
PATH_PATTERN = rf"{_PART}(?:\.{_PART})*"
_NAME_LISTS = ("name", "joint_names", "dof_names")
_ARRAYS = (list, array)  # the usual ones, which are quick to tell
UNREADABLE = (AttributeError, IndexError, KeyError, TypeError, ValueError)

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
        if angle and angle not in ANGLES:
            raise InputError(f"{name}: {unknown('angle', angle, ANGLES)}")
        if not re.fullmatch(PATH_PATTERN, path, re.ASCII):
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
        return self.number(self._follow(message, self.steps))

    def find(self, message: Any) -> Any:
        """Whatever the path leads to."""
        return self._follow(message, self.steps)

    def number(self, value: Any) -> float:
        """What was found, as a believable number."""
        if type(value) is float and -ABSURD < value < ABSURD and not self.angle:
            return value
        if getattr(value, "ndim", 0) and not self.angle:  # NumPy before 2.4 takes [x] for x
            raise self._wrong_kind(value)
        try:
            number = ANGLES[self.angle](quaternion_of(value)) if self.angle else float(value + 0.0)
        except UNREADABLE:
            raise self._wrong_kind(value) from None
        if not abs(number) < ABSURD:
            raise InputError(f"{self} is {number:g}")
        return number

    @property
    def joint(self) -> str | None:
        """The name of the joint that the path picks, if it does."""
        return next((key for _, key in self.steps if isinstance(key, str)), None)

    def joints_in(self, message: Any) -> list[str]:
        """The joints of a message: from its list of names, or else from the entries' own."""
        for attribute in _NAME_LISTS:
            if isinstance(names := getattr(message, attribute, None), list):
                return names
        entries = getattr(message, self.steps[0][0], None)
        if isinstance(entries, list) and all(hasattr(entry, "name") for entry in entries):
            return [entry.name for entry in entries]
        raise InputError(f"{self}: the message has no list of joint names, so give an index from 0")

    def write(self, message: Any, value: float) -> None:
        """Set the field, growing its array as needed. Whole-number fields are rounded."""
        parent = self._follow(message, self.steps[:-1])
        part, key = self.steps[-1]
        target = self._follow(parent, ((part, None),))
        if key is None:
            setattr(parent, part, self._like(target, value))
            return
        if isinstance(key, str):
            names = self.joints_in(message)
            if key not in names:
                names.append(key)
            key = names.index(key)
        if type(target) is array and target.typecode == "d" and 0 <= key < len(target):
            target[key] = value
            return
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
        """Refuse a path that a new message of its type shows to be wrong."""
        value = self.find_in_blank(blank)
        fits = is_quaternion(value) if self.angle else isinstance(value, Real)
        if value is not None and not fits:
            raise self._wrong_kind(value)

    def find_in_blank(self, blank: Any) -> Any:
        """None for what lies in an array, as those of a new message are empty."""
        value = blank
        for part, key in self.steps:
            value = self._follow(value, ((part, None),))
            if key is not None:
                if not _is_array(value):
                    raise InputError(f"{self}: '{part}' is not an array")
                if isinstance(key, str):
                    self.joints_in(blank)
                return None
        return value

    def _follow(self, message: Any, steps: tuple[Step, ...]) -> Any:
        value = message
        for part, key in steps:
            try:
                value = getattr(value, part)
            except AttributeError:
                raise InputError(f"{self}: {unknown('field', part, attributes(value))}") from None
            if key is not None:
                index = key if isinstance(key, int) else self._joint_index(message, key)
                if type(value) not in _ARRAYS and not _is_array(value):
                    raise InputError(f"{self}: '{part}' is not an array")
                if not -len(value) <= index < len(value):
                    raise InputError(f"{self}: '{part}' is too short, with {len(value)} entries")
                value = value[index]
        return value

    def _joint_index(self, message: Any, joint: str) -> int:
        names = self.joints_in(message)
        try:
            return names.index(joint)
        except ValueError:
            raise InputError(f"{self}: {unknown('joint', joint, names)}") from None

    def _like(self, old: object, value: float) -> float:
        if type(old) is float:
            return value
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
        for part in attributes(message):
            if part not in ("header", "layout"):
                yield from numbers(getattr(message, part), f"{prefix}.{part}".lstrip("."))


def _key(text: str) -> int | str | None:
    key = text.strip().strip("'\"")
    return int(key) if re.fullmatch(r"-?\d{1,9}", key) else key if text else None


def attributes(message: Any) -> list[str]:
    if hasattr(message, "get_fields_and_field_types"):
        return list(message.get_fields_and_field_types())
    return [name for name in getattr(message, "__dict__", ()) if not name.startswith("_")]


def _is_array(value: object) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str | bytes)
