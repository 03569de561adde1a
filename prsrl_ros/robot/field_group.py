"""Many numbers of one message at once, for the usual case that all of them are sound floats."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from prsrl_ros.errors import InputError
from prsrl_ros.plants.plausible import ABSURD
from prsrl_ros.robot.fields import UNREADABLE, Field, Step

_FLOATS = {float}


class FieldGroup:
    """Follows each shared path once, and looks joints up only when their list has changed."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self._size = len(fields)
        self._is_plain = all(field.steps and not field.angle for field in fields)
        holders: dict[tuple[tuple[Step, ...], bool], dict[int, Field]] = {}
        for place, field in enumerate(fields if self._is_plain else ()):
            part, key = field.steps[-1]
            steps = field.steps[:-1] if key is None else (*field.steps[:-1], (part, None))
            holders.setdefault((steps, key is None), {})[place] = field
        self._holders = [_Holder(Field(steps), held) for (steps, _), held in holders.items()]

    def read(self, message: Any) -> list[float] | None:
        """What `Field.read` gives for each, or None if they must be read one by one."""
        if not self._is_plain:
            return None
        values = [0.0] * self._size
        try:
            for holder in self._holders:
                found, keys = holder.open(message)
                for place, key in keys:
                    values[place] = getattr(found, key) if type(key) is str else found[key]
        except (InputError, *UNREADABLE):
            return None
        sound = set(map(type, values)) == _FLOATS and math.hypot(*values) < ABSURD
        return values if sound else None

    def write(self, message: Any, values: Sequence[float]) -> None:
        """Into a message for which `read` gives values."""
        for holder in self._holders:
            found, keys = holder.open(message)
            for place, key in keys:
                if isinstance(key, str):
                    setattr(found, key, values[place])
                else:
                    found[key] = values[place]


class _Holder:
    """An array, or a part of a message, in which some of the fields end."""

    def __init__(self, path: Field, fields: dict[int, Field]) -> None:
        self._path = path
        self._ends = [(place, *field.steps[-1]) for place, field in fields.items()]
        self._by_joint = next((f for f in fields.values() if type(f.steps[-1][1]) is str), None)
        self._joints: list[str] | None = None
        self._keys: list[tuple[int, int | str]] = []

    def open(self, message: Any) -> tuple[Any, Iterable[tuple[int, int | str]]]:
        """It, and each field's place in the group with its index or attribute in here."""
        joints = self._by_joint.joints_in(message) if self._by_joint else []
        if joints != self._joints:
            self._keys = [
                (place, part if key is None else joints.index(key) if isinstance(key, str) else key)
                for place, part, key in self._ends
            ]
            self._joints = joints.copy()
        return self._path.find(message), self._keys
