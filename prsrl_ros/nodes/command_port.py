"""The bridge's two ways to the robot: its command topic, and our multiplexer."""

from array import array
from typing import Any

from rclpy.node import Node
from rclpy.serialization import serialize_message

from prsrl_interfaces.msg import Override
from prsrl_ros.robot.switch import OVERRIDE_SUFFIX

_DEPTH = 10


class CommandPort:
    def __init__(self, node: Node, kind: Any, topic: str, period_sec: float) -> None:
        self._clock = node.get_clock()
        self._period_sec = period_sec
        self._commands = node.create_publisher(kind, topic, _DEPTH)
        self._overrides = node.create_publisher(Override, topic + OVERRIDE_SUFFIX, 1)

    def publish(self, message: Any) -> None:
        self._commands.publish(message)

    def override(self, message: Any, corrects: bool) -> None:
        command = array("B", b"" if message is None else serialize_message(message))
        self._overrides.publish(
            Override(command=command, corrects=corrects, period_sec=self._period_sec)
        )

    def time_ns(self) -> int:
        return int(self._clock.now().nanoseconds)
