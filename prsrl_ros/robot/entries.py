"""One entry of a robot's state: where it comes from, its limits and its cost."""

import math
from dataclasses import dataclass
from typing import ClassVar

from prsrl_ros.errors import InputError
from prsrl_ros.plants.tally import breach
from prsrl_ros.robot.expressions import Expression, Vocabulary
from prsrl_ros.robot.expressions.scope import Change
from prsrl_ros.robot.expressions.tree import difference
from prsrl_ros.robot.section import UNLIMITED, Range, Section


@dataclass(frozen=True, kw_only=True)
class StateEntry:
    """`measured`, less its `setpoint` if it has one."""

    KEYS: ClassVar = "field setpoint wrap unit scale max_jump limits soft_limits target weight"

    name: str
    measured: Expression
    setpoint: Expression | None
    whole: Expression
    wrap: bool
    unit: str
    scale: float | None
    max_jump: float  # of the measured value, in one control period
    period_sec: float
    limits: Range
    soft_limits: Range
    target: float
    weight: float

    @classmethod
    def parse(
        cls, name: str, section: Section, vocabulary: Vocabulary, period_sec: float
    ) -> "StateEntry":
        measured = vocabulary.parse(section, "field")
        if not (measured.slots or measured.uses_frames):
            raise section.error("field", "must read an input: a number alone never changes")
        setpoint = vocabulary.parse(section, "setpoint") if "setpoint" in section else None
        is_angle = any(part and part.root.angle for part in (measured, setpoint))
        wrap = section.flag("wrap", is_angle)
        unit = section.text("unit", "rad" if wrap or is_angle else "")
        if (wrap or is_angle) and not unit.lower().startswith("rad"):
            raise section.error("unit", f"must be rad for an angle, not '{unit}'")
        limits, soft_limits = _limits(section, math.pi if wrap else math.inf)
        target, weight = cost(section, limits)
        return cls(
            name=name,
            measured=measured,
            setpoint=setpoint,
            whole=difference(measured, setpoint, wrap=wrap),
            wrap=wrap,
            unit=unit,
            scale=section.positive("scale") if "scale" in section else None,
            max_jump=section.positive("max_jump", math.inf, infinite=True),
            period_sec=period_sec,
            limits=limits,
            soft_limits=soft_limits,
            target=target,
            weight=weight,
        )

    @property
    def origin(self) -> str:
        less = f" minus {self.setpoint}" if self.setpoint else ""
        return f"{self.measured}{less}" + (", wrapped" if self.wrap else "")

    def jump(self, what: str, change: Change, value: float, at_sec: float) -> str | None:
        """Note a measured value. One that jumped is believed once the next agrees with it."""
        change.note(value, at_sec, angle=self.wrap or self.measured.root.angle)
        if abs(change.amount) > self.max_jump * max(change.seconds / self.period_sec, 1.0):
            return f"jumped: {what} changed by {change.amount:.3g} (max_jump is {self.max_jump:g})"
        return None

    def breach(self, value: float) -> str:
        """Which limit `value` is beyond, if any."""
        return breach(self.name, self.unit, value, *self.limits)


def _limits(section: Section, reach: float) -> tuple[Range, Range]:
    """The failure limits and the soft limits of a value that never goes beyond `reach`."""
    limits, soft = section.range("limits", UNLIMITED), section.range("soft_limits", UNLIMITED)
    if limits != UNLIMITED and "soft_limits" not in section:
        raise section.error("soft_limits", "is required with limits, so the teacher acts in time")
    margins = (soft[0] - limits[0], limits[1] - soft[1])  # NaN where both are infinite
    if any(margin <= 0 for margin in margins):
        raise section.error(
            "soft_limits", f"{list(soft)} must be strictly inside the limits {list(limits)}"
        )
    if any(reach <= abs(end) < math.inf for end in limits + soft):
        raise InputError(f"{section.path} is wrapped to ±pi radians, so cannot reach its limits")
    return limits, soft


def cost(section: Section, allowed: Range) -> tuple[float, float]:
    """The target and the weight of this entry's term in the reward."""
    if "target" in section and "weight" not in section:
        raise section.error("target", "has no effect without a weight")
    target, weight = section.number("target", 0.0), section.number("weight", 0.0)
    if weight < 0:
        raise section.error("weight", f"must be at least 0, not {weight:g}")
    if weight and not allowed[0] <= target <= allowed[1]:
        raise section.error("target", f"is {target:g}, which is outside {list(allowed)}")
    return target, weight
