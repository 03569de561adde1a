"""Input topics, and the values that are read from their messages."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.plants.plausible import ABSURD
from prsrl_ros.robot import geometry, scans
from prsrl_ros.robot.fields import Field
from prsrl_ros.robot.frames import frame_name
from prsrl_ros.robot.geometry import Pose
from prsrl_ros.robot.paths import Path
from prsrl_ros.robot.section import Section

_NUMBERS = (float, Real)  # the first is quick to tell


@dataclass(frozen=True, kw_only=True)
class Input:
    """A topic that the state, the reward or a failure rule reads."""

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


class Kind(Enum):
    """What a place in an expression takes."""

    NUMBER = "a number"
    ARRAY = "a number, a vector or an array of numbers"
    POSE = "a pose"
    VECTOR = "a vector"
    PATH = "a path"
    SCAN = "a laser scan"


@dataclass(frozen=True)
class Signal:
    """One value on one input, written `input.path`."""

    input: Input
    field: Field
    kind: Kind = Kind.NUMBER
    span: tuple[int | None, int | None] | None = None  # of an array

    def __str__(self) -> str:
        return f"{self.path} of {self.input.topic} ({self.input.type})"

    @property
    def path(self) -> str:
        ends = ("" if end is None else str(end) for end in self.span or ())
        return (str(self.field) or "the message") + (f"[{':'.join(ends)}]" if self.span else "")

    def read(self, message: Any) -> Any:
        """The value, or an `InputError` that names the field."""
        value = self.field.find(message)
        if self.kind is Kind.NUMBER:
            if isinstance(value, _NUMBERS) and abs(value) == math.inf:
                limits = scans.reach(message, self.field.steps[-1][0])
                value = limits[bool(value == math.inf)] if limits else value
            return self.field.number(value)
        self._check_kind(value)
        try:
            if self.kind is Kind.ARRAY:
                return self._numbers(message, value)
            return _READERS[self.kind](value, self.frame(message))
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"{self.path} must be {self.kind.value}, but {error}") from None

    def check(self, blank: Any) -> None:
        """Refuse what a new message of the input's type shows to be wrong."""
        if self.kind is Kind.NUMBER:
            self.field.check(blank)
        elif (value := self.field.find_in_blank(blank)) is not None:
            self._check_kind(value)

    def frame(self, message: Any) -> str:
        """That of the nearest header on the way. An Odometry's twist is in its child frame."""
        steps = self.field.steps
        if steps and steps[0][0] == "twist" and hasattr(message, "child_frame_id"):
            return frame_name(message.child_frame_id)
        for length in range(len(steps), -1, -1):
            header = getattr(Field(steps[:length]).find(message), "header", None)
            if frame_id := getattr(header, "frame_id", ""):
                return frame_name(frame_id)
        return ""

    def _check_kind(self, value: Any) -> None:
        if not _FITS[self.kind](value):
            raise InputError(f"{self.path} must be {self.kind.value}, but is {value!r:.80}")

    def _numbers(self, message: Any, value: Any) -> Array:
        numbers = np.asarray(geometry.point_of(value) if hasattr(value, "x") else value, np.float64)
        if self.span:
            if max(abs(end or 0) for end in self.span) > numbers.size or not numbers.ndim:
                raise ValueError(f"it is too short, with {numbers.size} entries")
            numbers = numbers[slice(*self.span)]
        if not numbers.size:
            raise ValueError("it is empty")
        if limits := scans.reach(message, self.field.steps[-1][0]):
            return scans.distances(numbers, *limits)
        if not (largest := np.abs(numbers).max()) < ABSURD:
            raise ValueError(f"it holds {largest:g}")
        return numbers


def _unwrapped(value: Any, *wrappers: str) -> Any:
    """What a stamped message, or one with a covariance, is about."""
    while name := next((name for name in wrappers if hasattr(value, name)), None):
        value = getattr(value, name)
    return value


def _pose_parts(value: Any) -> tuple[Any, Any]:
    """The position and the orientation, each None if the message has none."""
    value = _unwrapped(value, "pose", "point", "transform", "quaternion")
    if geometry.is_point(value) or geometry.is_quaternion(value):
        return (value, None) if geometry.is_point(value) else (None, value)

    def first(*names: str) -> Any:
        return next((getattr(value, name) for name in names if hasattr(value, name)), None)

    return first("position", "translation"), first("orientation", "rotation", "q")


def _is_pose(value: Any) -> bool:
    position, orientation = _pose_parts(value)
    return geometry.is_point(position) or geometry.is_quaternion(orientation)


def _pose(value: Any, frame: str) -> Pose:
    position, orientation = _pose_parts(value)
    point = geometry.ORIGIN if position is None else geometry.point_of(position)
    if not math.hypot(*point) < ABSURD:
        raise ValueError(f"it is at {point}")
    if orientation is not None:
        return Pose(frame, point, geometry.quaternion_of(orientation))
    if hasattr(value, "theta"):  # a pose in the plane
        return Pose(frame, point, (0.0, 0.0, math.sin(value.theta / 2), math.cos(value.theta / 2)))
    return Pose(frame, point)


def _is_numbers(value: Any) -> bool:
    if isinstance(value, list):
        return all(isinstance(entry, Real) for entry in value)
    return isinstance(value, Real) or hasattr(value, "tolist") or geometry.is_point(value)


_FITS: dict[Kind, Callable[[Any], bool]] = {
    Kind.ARRAY: _is_numbers,
    Kind.POSE: _is_pose,
    Kind.VECTOR: lambda value: geometry.is_point(_unwrapped(value, "vector")),
    Kind.PATH: lambda value: hasattr(value, "poses"),
    Kind.SCAN: lambda value: hasattr(value, "ranges") and hasattr(value, "angle_increment"),
}
_READERS: dict[Kind, Callable[[Any, str], Any]] = {
    Kind.POSE: _pose,
    Kind.VECTOR: lambda value, frame: _pose(_unwrapped(value, "vector"), frame),
    Kind.PATH: Path.of,
    Kind.SCAN: lambda value, _: scans.Scan.of(value),
}
