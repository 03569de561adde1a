"""The multiplexer node: the controller's messages go to the robot, unless a run is driving.

It belongs to the robot and outlives every run, so it shares neither their settings nor their end.
"""

import math
import sys
import time
from functools import lru_cache, partial
from typing import Any

import numpy as np
import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from prsrl_interfaces.msg import Override
from prsrl_ros.errors import InputError
from prsrl_ros.learning.task import Box
from prsrl_ros.nodes.executor import spin
from prsrl_ros.nodes.inputs import message_type
from prsrl_ros.robot.offset import Corrector, Offset
from prsrl_ros.robot.section import Section
from prsrl_ros.robot.switch import OVERRIDE_SUFFIX, Switch

_DEPTH = 100
_ADAPT_SEC = 0.1
_PARAMETERS = {
    "type": "The type of the robot's command, such as geometry_msgs/msg/Twist",
    "teacher_topic": "Where the controller publishes: robot.teacher.topic",
    "command_topic": "Where the robot listens: robot.command.topic",
}

_corrector = lru_cache(maxsize=1)(Corrector.parse)


class MultiplexerNode(Node):
    """Messages pass as bytes, unless a run has said what to add to their actions."""

    def __init__(self) -> None:
        super().__init__("multiplexer")
        given = Section("multiplexer", self._declare_parameters(), " ".join(_PARAMETERS))
        self._type = message_type(given.message_type("type"))
        self._teacher = self.resolve_topic_name(given.graph_name("teacher_topic"))
        command = self.resolve_topic_name(given.graph_name("command_topic"))
        if command == self._teacher:
            raise InputError(f"teacher_topic and command_topic are both {command}: remap one")

        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._simulated = self.get_parameter("use_sim_time").value
        self._time = self.get_clock() if self._simulated else steady
        self._switch = Switch[Any](self.create_publisher(self._type, command, _DEPTH).publish)
        self._timeout = self.create_timer(1.0, self._release, clock=self._time, autostart=False)
        self._subscribe(ReliabilityPolicy.RELIABLE)
        self.create_subscription(Override, command + OVERRIDE_SUFFIX, self._on_override, 1)
        self._adapting = self.create_timer(_ADAPT_SEC, self._adapt, clock=steady)
        self.get_logger().info(f"passing {self._teacher} on to {command}")

    def _declare_parameters(self) -> dict[str, str]:
        for name, description in _PARAMETERS.items():
            descriptor = ParameterDescriptor(description=description, read_only=True)
            self.declare_parameter(name, "", descriptor)
        return {name: value for name in _PARAMETERS if (value := self.get_parameter(name).value)}

    def _subscribe(self, reliability: ReliabilityPolicy) -> None:
        qos = QoSProfile(depth=_DEPTH, reliability=reliability)
        self._subscription = self.create_subscription(
            self._type, self._teacher, self._on_controller, qos, raw=True
        )

    def _adapt(self) -> None:
        """Only a best-effort subscription hears a best-effort controller."""
        offers = [end.qos_profile for end in self.get_publishers_info_by_topic(self._teacher)]
        if any(qos.reliability == ReliabilityPolicy.BEST_EFFORT for qos in offers):
            self._adapting.cancel()
            self.destroy_subscription(self._subscription)
            self._subscribe(ReliabilityPolicy.BEST_EFFORT)
            self.get_logger().info(f"{self._teacher} is best effort, and so are we now")

    def _on_controller(self, message: bytes) -> None:
        self._switch.hear_controller(message, self._now_sec())

    def _on_override(self, override: Override) -> None:
        try:
            self._obey(override, self._now_sec())
        except InputError as error:
            self.get_logger().error(f"an override is refused: {error}", throttle_duration_sec=5.0)
            self._switch.release(self._now_sec())
        self._set_timeout()

    def _obey(self, override: Override, now_sec: float) -> None:
        if override.correction:
            ruled = override.low or override.high
            keep = Box(np.array(override.low), np.array(override.high)) if ruled else None
            corrector = _corrector(override.actions)
            corrector.use(Offset(np.array(override.correction), keep))
            edit = partial(self._corrected, corrector)
            self._switch.correct(edit, override.lasts_sec, override.max_age_sec, now_sec)
        elif override.command:
            command = override.command.tobytes()
            self._switch.override(command, override.period_sec, now_sec, corrects=override.corrects)
        else:
            self._switch.release(now_sec)

    def _corrected(self, corrector: Corrector, data: bytes) -> Any:
        try:
            message = deserialize_message(data, self._type)
        except Exception:  # rclpy has no error of its own for this
            return None
        return message if corrector.correct(message) else None

    def _release(self) -> None:
        self._switch.release(self._now_sec())
        self._set_timeout()

    def _set_timeout(self) -> None:
        if math.isinf(self._switch.due_sec):
            self._timeout.cancel()
        else:
            self._timeout.timer_period_ns = max(
                int(1e9 * (self._switch.due_sec - self._now_sec())), 1
            )
            self._timeout.reset()

    def _now_sec(self) -> float:
        return float(self._time.now().nanoseconds / 1e9) if self._simulated else time.monotonic()


def main() -> int:
    rclpy.init()
    try:
        spin(MultiplexerNode(), until=lambda: not rclpy.ok())
    except InputError as error:
        print(f"[ERROR] [multiplexer]: {error}", file=sys.stderr)
        return error.status
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    except Exception:
        if rclpy.ok():  # otherwise a signal has shut ROS down in mid-callback
            raise
    return 0
