"""Putting values into a command: numbers, angles of a quaternion, and constants of any type."""

import importlib
import math
import re
from collections.abc import Sized
from dataclasses import replace
from numbers import Real
from typing import Any

from prsrl_ros.errors import InputError
from prsrl_ros.robot import geometry
from prsrl_ros.robot.fields import Field
from prsrl_ros.settings.schema import as_bool, as_float

_MOST_ENTRIES = 1024  # of an array that we grow


def put(field: Field, message: Any, value: float) -> None:
    """As `change`, in a message that may not have room for the field yet."""
    _make_room(field, message)
    change(field, message, value)


def change(field: Field, message: Any, value: float) -> None:
    """Set a number, or one angle of a quaternion with the other two kept."""
    if field.angle:
        _turn(field, message, value)
    else:
        field.write(message, value)


def put_constant(field: Field, message: Any, text: str) -> None:
    """Set a field to what `text` means for its type. A number may be NaN."""
    _make_room(field, message)
    (part, key), parent = field.steps[-1], Field(field.steps[:-1]).find(message)
    old = Field(((part, None),)).find(parent)
    if key is None and isinstance(old, bool | str):
        setattr(parent, part, text if isinstance(old, str) else as_bool(str(field), text))
    elif isinstance(key, int) and "string" in _declared_type(parent, part):
        old.extend([""] * (key + 1 - len(old)))
        old[key] = text
    else:
        value = math.nan if text.lower().lstrip(".") == "nan" else as_float(str(field), text)
        try:
            put(field, message, value)
        except (ArithmeticError, AssertionError, ValueError) as error:
            raise InputError(f"{field} cannot be {text}: {error}") from None


def has_later_points(message: Any) -> bool:
    points = getattr(message, "points", None)
    return isinstance(points, Sized) and len(points) > 1


def at_every_point(field: Field, message: Any) -> list[Field]:
    """A field of a trajectory's first point stands for the same field of all its points."""
    if field.steps[0] != ("points", 0) or len(message.points) == 1:
        return [field]
    rest = field.steps[1:]
    return [replace(field, steps=(("points", n), *rest)) for n in range(len(message.points))]


def _make_room(field: Field, message: Any) -> None:
    """Grow the arrays of messages on the way, which are empty in a new message."""
    for length, (part, key) in enumerate(field.steps):
        if not isinstance(key, int):
            continue
        if key >= _MOST_ENTRIES:
            raise InputError(f"{field}: an index must be below {_MOST_ENTRIES}")
        parent = (
            Field(field.steps[:length]).find(message) if length < len(field.steps) - 1 else None
        )
        if kind := re.match(r"sequence<(\w+)/(\w+)", _declared_type(parent, part)):
            entries, module = getattr(parent, part), importlib.import_module(f"{kind[1]}.msg")
            entries.extend(getattr(module, kind[2])() for _ in range(key + 1 - len(entries)))


def _declared_type(message: Any, part: str) -> str:
    declared = getattr(message, "get_fields_and_field_types", None)
    return str(declared().get(part, "")) if declared else ""


def _turn(field: Field, message: Any, angle: float) -> None:
    target = field.find(message)
    if isinstance(target, Real) or not geometry.is_quaternion(target):
        raise InputError(f"{field} must be a unit quaternion, but is {target!r:.80}")
    named = hasattr(target, "w")
    old = geometry.quaternion_of(target) if named or any(target) else geometry.UNTURNED
    angles = {name: of(old) for name, of in geometry.ANGLES.items()} | {field.angle: angle}
    x, y, z, w = _quaternion(**angles)
    if named:
        target.x, target.y, target.z, target.w = x, y, z, w
    else:
        target[0], target[1], target[2], target[3] = w, x, y, z


def _quaternion(roll: float, pitch: float, yaw: float) -> geometry.Quaternion:
    (sr, cr), (sp, cp), (sy, cy) = ((math.sin(a / 2), math.cos(a / 2)) for a in (roll, pitch, yaw))
    return (
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )
