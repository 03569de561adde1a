"""The named parts of a robot's configuration: input topics and state entries."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from prsrl_ros.errors import InputError, unknown
from prsrl_ros.robot.fields import Field
from prsrl_ros.robot.section import UNLIMITED, Range, Section


@dataclass(frozen=True, kw_only=True)
class Input:
    """A topic that the state, the reward or the failure flag is read from."""

    KEYS: ClassVar = "topic type max_age_sec check_stamp frozen_after_sec"

    name: str
    topic: str
    type: str
    max_age_sec: float
    check_stamp: bool  # a repeated header stamp is no news
    frozen_after_sec: float  # how long its values may stay exactly the same

    @classmethod
    def parse(cls, name: str, section: Section, default_age_sec: float) -> "Input":
        return cls(
            name=name,
            topic=section.graph_name("topic"),
            type=section.message_type("type"),
            max_age_sec=section.positive("max_age_sec", default_age_sec, infinite=True),
            check_stamp=section.flag("check_stamp", True),
            frozen_after_sec=section.positive("frozen_after_sec", math.inf, infinite=True),
        )


@dataclass(frozen=True)
class Signal:
    """One number on one input, written `input.path`."""

    input: Input
    field: Field

    @classmethod
    def parse(cls, section: Section, key: str, inputs: Mapping[str, Input]) -> "Signal":
        written = section.field(key)
        (name, index), *steps = written.steps
        if name not in inputs:
            hint = unknown("input", name, inputs)
            raise section.error(key, f"must start with the name of an input: {hint}")
        if index is not None or not steps:
            raise section.error(key, f"must name a field of the input, such as {name}.data")
        return cls(inputs[name], Field(tuple(steps), written.angle))

    def __str__(self) -> str:
        return f"{self.field} of {self.input.topic} ({self.input.type})"


@dataclass(frozen=True, kw_only=True)
class StateEntry:
    """`measured`, less its `setpoint` if it has one."""

    KEYS: ClassVar = "field setpoint wrap unit scale max_jump limits soft_limits target weight"

    name: str
    measured: Signal
    setpoint: Signal | None
    wrap: bool
    unit: str
    scale: float | None
    max_jump: float  # of the measured value, in one control period
    limits: Range
    soft_limits: Range
    target: float
    weight: float

    @classmethod
    def parse(cls, name: str, section: Section, inputs: Mapping[str, Input]) -> "StateEntry":
        measured = Signal.parse(section, "field", inputs)
        setpoint = Signal.parse(section, "setpoint", inputs) if "setpoint" in section else None
        is_angle = any(signal and signal.field.angle for signal in (measured, setpoint))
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
            wrap=wrap,
            unit=unit,
            scale=section.positive("scale") if "scale" in section else None,
            max_jump=section.positive("max_jump", math.inf, infinite=True),
            limits=limits,
            soft_limits=soft_limits,
            target=target,
            weight=weight,
        )

    @property
    def signals(self) -> tuple[Signal, ...]:
        return (self.measured, self.setpoint) if self.setpoint else (self.measured,)

    @property
    def origin(self) -> str:
        return " minus ".join(map(str, self.signals)) + (", wrapped" if self.wrap else "")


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
