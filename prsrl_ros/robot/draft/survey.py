"""What was heard on a robot's topics."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.robot.fields import Field, attributes
from prsrl_ros.robot.frames import FrameTopics
from prsrl_ros.robot.geometry import ANGLES

MAX_MESSAGES = 200_000
_LOOKED_AT = 300  # of a topic's messages, for the ranges of its fields
_LONGEST_ARRAY = 64
_IDLE_GAPS = 10  # a silence this many times the usual one is a rest
_COMMAND_TYPES = re.compile(
    r"geometry_msgs/msg/(Twist|Wrench)(Stamped)?|ackermann_msgs/.*|trajectory_msgs/.*"
    r"|std_msgs/msg/Float(32|64)(MultiArray)?|sensor_msgs/msg/JointState|.*(Setpoint|Target|Command)"
)
_COMMAND_WORDS = re.compile(r"cmd|command|ctrl|control|pid|thrust|trajectory|setpoint_raw|fmu/in")
_IGNORED_TYPES = re.compile(
    r"(rcl_interfaces|rosgraph_msgs|diagnostic_msgs|visualization_msgs|lifecycle_msgs|action_msgs"
    r"|prsrl_interfaces|bond|map_msgs|nav2_msgs|statistics_msgs|rosbag2_interfaces)/.*"
    r"|.*/(\w*Image|PointCloud2?|OccupancyGrid|CameraInfo|String|Joy|Polygon\w*)|.*/(srv|action)/.*"
)
_IGNORED_FIELDS = re.compile(r"header|layout|.*(covariance|variance|stamp|time|_frame|counter).*")


@dataclass
class Heard:
    """One topic's messages, with the times at which they came."""

    topic: str
    type: str
    times_sec: list[float] = field(default_factory=list)
    messages: list[Any] = field(default_factory=list)

    @cached_property
    def rate_hz(self) -> float:
        """0 for a topic that is sent only now and then."""
        gaps_sec = _gaps_sec(self.times_sec)
        return float(1 / gaps_sec.mean()) if np.count_nonzero(gaps_sec) > 2 else 0.0

    @cached_property
    def longest_gap_sec(self) -> float:
        """Where drivers share a topic of joints, between the messages of any one of them."""
        times: dict[str, list[float]] = {}
        for time_sec, message in zip(self.times_sec, self.messages, strict=True):
            times.setdefault(str(getattr(message, "name", "")), []).append(time_sec)
        return max(float(_gaps_sec(own).max(initial=0.0)) for own in times.values())

    @cached_property
    def fields(self) -> dict[str, Array]:
        """The believable values of each number in its messages."""
        sampled = self.messages[:: math.ceil(len(self.messages) / _LOOKED_AT)] + self.messages[-1:]
        values: dict[str, list[float]] = {}
        parsed: dict[str, Field] = {}
        for message in sampled:
            for path in _paths(message, message, ""):
                with suppress(InputError):
                    parsed[path] = parsed.get(path) or Field.parse("a field", path)
                    number = parsed[path].read(message)
                    values.setdefault(path, []).append(number)
        return {path: np.array(numbers) for path, numbers in values.items()}

    @property
    def moving(self) -> list[str]:
        return [path for path, values in self.fields.items() if np.ptp(values) > 1e-9]

    def is_a(self, *names: str) -> bool:
        return self.type.rpartition("/")[2] in names


class Survey:
    """Keeps `seconds` of messages from the controller's first, and the latest from before it."""

    def __init__(self, seconds: float, namespace: str = "", teacher: str = "") -> None:
        self.topics: dict[str, Heard] = {}
        self.skipped: dict[str, str] = {}  # topics that could not be read, and why
        self.namespace = namespace
        self.is_simulated = False
        self.start_sec = math.inf
        self._prefix = f"/{namespace}/".replace("//", "/")
        self._teacher = teacher if teacher[:1] in ("/", "") else self._prefix + teacher
        self._seconds = seconds
        self._count = 0

    def wants(self, topic: str, kind: str) -> bool:
        if not (
            re.fullmatch(r"(/[A-Za-z]\w*)+", topic, re.ASCII) and re.fullmatch(r"[\w/]+", kind)
        ):
            return False
        near = topic.startswith(self._prefix) or kind == FrameTopics.TYPE
        return topic == self._teacher or (near and not _IGNORED_TYPES.fullmatch(kind))

    def add(self, topic: str, kind: str, message: Any, now_sec: float) -> None:
        heard = self.topics.setdefault(topic, Heard(topic, kind))
        if now_sec < self.start_sec and self.may_teach(topic, kind):
            self.start_sec = now_sec
        if now_sec < self.start_sec and not topic.endswith("_static"):
            heard.times_sec, heard.messages = [], []
        else:
            self._count += 1
        heard.times_sec.append(now_sec)
        heard.messages.append(message)

    def change_clock(self, now_sec: float) -> None:
        """Start again on a simulation's clock, or when that was reset."""
        self.is_simulated, self.start_sec, self._count = True, math.inf, 0
        for topic, heard in self.topics.items():
            heard.messages = heard.messages if topic.endswith("_static") else heard.messages[-1:]
            heard.times_sec = [now_sec] * len(heard.messages)

    @property
    def has_started(self) -> bool:
        return self.start_sec < math.inf

    def is_over(self, now_sec: float) -> bool:
        return now_sec > self.start_sec + self._seconds or self._count >= MAX_MESSAGES

    def may_teach(self, topic: str, kind: str) -> bool:
        if self._teacher:
            return topic == self._teacher
        named = _COMMAND_WORDS.search(topic.removeprefix(self._prefix))
        return bool(named and _COMMAND_TYPES.fullmatch(kind))

    def relative(self, topic: str) -> str:
        return topic.removeprefix(self._prefix)


def _gaps_sec(times_sec: list[float]) -> Array:
    """Between messages, without the rests."""
    gaps = np.diff(times_sec)
    return gaps[gaps <= _IDLE_GAPS * np.quantile(gaps, 0.9, method="lower")] if len(gaps) else gaps


def _paths(message: Any, value: Any, path: str) -> Iterator[str]:
    """Those of its numbers, by the joint's name where there is one, and of its angles."""
    last = path.rpartition(".")[2]
    if isinstance(value, Real):
        yield from [] if isinstance(value, bool) else [path]
    elif hasattr(value, "w") or last in ("q", "q_d"):
        yield from (f"{angle}({path})" for angle in ANGLES)
    elif hasattr(value, "__len__"):
        if len(value) <= _LONGEST_ARRAY and not isinstance(value, str | bytes):
            yield from _entries(message, value, path)
    else:
        for name in attributes(value):
            if not _IGNORED_FIELDS.fullmatch(name):
                yield from _paths(message, getattr(value, name), f"{path}.{name}".lstrip("."))


def _entries(message: Any, array: Any, path: str) -> Iterator[str]:
    joints: list[str] = []
    with suppress(InputError):
        joints = Field(((path.partition(".")[0], None),)).joints_in(message)
    if len(array) and not isinstance(array[0], Real) and not hasattr(array[0], "name"):
        yield from _paths(message, array[0], f"{path}[0]")  # the first point of a trajectory
        return
    for key, entry in zip(
        joints if len(joints) == len(array) else range(len(array)), array, strict=True
    ):
        if re.fullmatch(r"[\w/. -]+", str(key), re.ASCII):
            yield from _paths(message, entry, f"{path}[{key}]")
