"""One action of a robot: where it goes in the command, and how far the learner may move it."""

import math
import re
from dataclasses import dataclass
from enum import Enum
from typing import ClassVar

from prsrl_ros.errors import unknown
from prsrl_ros.robot.entries import cost
from prsrl_ros.robot.fields import Field
from prsrl_ros.robot.section import Range, Section

HOLD = math.nan
"""The stop value of an action that keeps the teacher's last one."""


class Kind(Enum):
    """What an action means to the robot, which says how to tell that its controller slows down."""

    SPEED = "speed"
    STEERING = "steering"
    EFFORT = "effort"
    POSITION = "position"


# For each kind, words in the field's path and whole units that give it away. The first match wins.
_CLUES = (
    (Kind.EFFORT, r"force|torque|effort|accel|thrust", r"n|n[ .*·]?m|newtons?|m/s\^?2"),
    (Kind.STEERING, r"angular|yaw_?(speed|rate)", r"(?!)"),
    (Kind.SPEED, r"linear|velocit|speed", r".+/s"),
    (Kind.POSITION, r"position|angle|roll|pitch|yaw", r"m|mm|rad|deg"),
)
_DEFAULT_SHARE = 0.25  # of the bounds' width
_DEFAULT_POSITION_SHARE = 0.02  # a position's bounds are the whole workspace


@dataclass(frozen=True, kw_only=True)
class ActionEntry:
    """One number of the command message."""

    KEYS: ClassVar = "field bounds kind max_correction rate_limit stop unit target weight"

    name: str
    field: Field
    bounds: Range
    kind: Kind
    max_correction: float
    rate_limit: float  # of the correction, in units a second
    stop: float | None
    unit: str
    target: float
    weight: float

    @classmethod
    def parse(cls, name: str, section: Section) -> "ActionEntry":
        field, unit = section.field("field"), section.text("unit", "")
        low, high = section.range("bounds")
        if math.isinf(high - low):
            raise section.error("bounds", f"must be finite, not [{low:g}, {high:g}]")
        stop = _stop(section, (low, high))
        kind = _named_kind(section) if "kind" in section else _likely_kind(field, unit, stop)
        share = _DEFAULT_POSITION_SHARE if kind is Kind.POSITION else _DEFAULT_SHARE
        target, weight = cost(section, (low, high))
        return cls(
            name=name,
            field=field,
            bounds=(low, high),
            kind=kind,
            max_correction=section.positive("max_correction", share * (high - low)),
            rate_limit=section.positive("rate_limit", math.inf, infinite=True),
            stop=stop,
            unit=unit,
            target=target,
            weight=weight,
        )

    @property
    def allowance_text(self) -> str:
        most = f"{self.max_correction:.3g} {self.unit}".strip()
        less = ", less as the controller slows" if self.kind in (Kind.SPEED, Kind.STEERING) else ""
        return f"the learner may move {self.name} ({self.kind.value}) by {most}{less}"


def _stop(section: Section, bounds: Range) -> float | None:
    if "stop" not in section:
        return None
    if section.text("stop").lower() == "hold":
        return HOLD
    stop, (low, high) = section.number("stop"), bounds
    if not low <= stop <= high:
        raise section.error("stop", f"must be within [{low:g}, {high:g}], or hold, not {stop:g}")
    return stop


def _named_kind(section: Section) -> Kind:
    word, known = section.text("kind").lower(), [kind.value for kind in Kind]
    if word not in known:
        raise section.error("kind", f"is wrong: {unknown('kind', word, known)}")
    return Kind(word)


def _likely_kind(field: Field, unit: str, stop: float | None) -> Kind:
    """Without a clue it is a speed, which leaves the learner the least."""
    path = re.sub(r"\[.*?\]", "", str(field))  # a joint's name says nothing
    for kind, words, units in _CLUES:
        if re.search(words, path) or re.fullmatch(units, unit.lower()):
            return kind
    if stop is HOLD:
        return Kind.POSITION
    return Kind.EFFORT if stop else Kind.SPEED
