"""One action of a robot: where it goes in the command, and how far the learner may move it."""

import math
from dataclasses import dataclass
from typing import ClassVar

from prsrl_ros.robot.entries import cost
from prsrl_ros.robot.fields import Field
from prsrl_ros.robot.section import Range, Section


@dataclass(frozen=True, kw_only=True)
class ActionEntry:
    """One number of the command message."""

    KEYS: ClassVar = "field bounds stop rate_limit unit target weight"

    name: str
    field: Field
    bounds: Range
    stop: float
    rate_limit: float  # units a second
    unit: str
    target: float
    weight: float

    @classmethod
    def parse(cls, name: str, section: Section) -> "ActionEntry":
        field = section.field("field")
        if field.angle:
            raise section.error("field", f"must be a plain number: {field} cannot be written")
        low, high = section.range("bounds")
        if math.isinf(high - low):
            raise section.error("bounds", f"must be finite, not [{low:g}, {high:g}]")
        if "stop" not in section:
            raise section.error(
                "stop", "is required: it is sent when nobody commands, and 0 is not always safe"
            )
        stop = section.number("stop")
        if not low <= stop <= high:
            raise section.error("stop", f"must be within [{low:g}, {high:g}], not {stop:g}")
        target, weight = cost(section, (low, high))
        return cls(
            name=name,
            field=field,
            bounds=(low, high),
            stop=stop,
            rate_limit=section.positive("rate_limit", math.inf, infinite=True),
            unit=section.text("unit", ""),
            target=target,
            weight=weight,
        )
