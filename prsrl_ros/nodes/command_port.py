"""The bridge's two ways to the robot: its command topic, and our multiplexer."""

import json
from array import array
from collections.abc import Mapping
from typing import Any

from rclpy.node import Node
from rclpy.serialization import deserialize_message, serialize_message

from prsrl_interfaces.msg import Override
from prsrl_ros.learning.experience import EMPTY
from prsrl_ros.nodes.convert import doubles
from prsrl_ros.robot.offset import Offset
from prsrl_ros.robot.rules import Rules
from prsrl_ros.robot.switch import OVERRIDE_SUFFIX

_DEPTH = 10


def copy_of(message: Any) -> Any:
    """Several times as fast as `deepcopy`."""
    return deserialize_message(serialize_message(message), type(message))


class CommandPort:
    def __init__(
        self, node: Node, kind: Any, topic: str, rules: Rules, actions: Mapping[str, Any]
    ) -> None:
        """`actions` is the config's `robot.action`, as it was written."""
        self._correction = Override(
            actions=json.dumps(actions, default=str), max_age_sec=rules.advice_max_age_sec
        )
        self._clock = node.get_clock()
        self._period_sec = rules.period_sec
        self._commands = node.create_publisher(kind, topic, _DEPTH)
        self._overrides = node.create_publisher(Override, topic + OVERRIDE_SUFFIX, 1)

    def publish(self, message: Any) -> None:
        self._commands.publish(message)

    def correct(self, offset: Offset) -> None:
        message, keep = self._correction, offset.keep
        message.correction, message.lasts_sec = doubles(offset.amount), offset.lasts_sec
        message.low, message.high = map(doubles, (keep.low, keep.high) if keep else (EMPTY, EMPTY))
        self._overrides.publish(message)

    def override(self, message: Any, *, corrects: bool = False) -> None:
        command = array("B", b"" if message is None else serialize_message(message))
        override = Override(command=command, corrects=corrects, period_sec=self._period_sec)
        self._overrides.publish(override)

    def time_ns(self) -> int:
        return int(self._clock.now().nanoseconds)
