"""Noticing two publishers that give the same field of a sensor's topic."""

import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from prsrl_ros.errors import InputError
from prsrl_ros.nodes.inputs import message_type
from prsrl_ros.nodes.neighbours import Neighbours
from prsrl_ros.robot import RobotConfig

_QOS = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
_CLASHES, _WINDOW_SEC = 3, 4.0  # a driver that restarts makes one


class SharedInput:
    """Several drivers may share a topic of joints, as long as each joint has one of them.

    Jazzy does not say who sent a message. But one publisher's sequence numbers only ever rise, so
    a joint has two if they fall back, or if it comes in two different lists of joints.
    """

    def __init__(self, node: Node, neighbours: Neighbours, robot: RobotConfig, name: str) -> None:
        self._node = node
        self._neighbours = neighbours
        self._source = source = robot.inputs[name]
        self._topic = node.resolve_topic_name(source.topic)
        self._fields = [s.field for s in robot.signals if s.input is source and s.field.joint]
        self._subscription: Any = None
        self._last: dict[str | None, tuple[frozenset[str], int]] = {}  # for each joint
        self._clashes: deque[tuple[float, str | None]] = deque(maxlen=_CLASHES)

    def rivalry(self) -> str:
        """Call now and then. It listens only while the topic has several publishers."""
        several = self._neighbours.second_publisher(self._topic)
        if not self._fields:
            return several
        if several and self._subscription is None:
            kind = message_type(self._source.type)
            self._subscription = self._node.create_subscription(kind, self._topic, self._hear, _QOS)
        elif not several and self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
        clashes = self._clashes
        if several and len(clashes) == _CLASHES and time.monotonic() - clashes[0][0] < _WINDOW_SEC:
            return f"{several}, and more than one gives {clashes[-1][1]}"
        return ""

    def _hear(self, message: Any, info: Mapping[str, Any]) -> None:
        number = info.get("publication_sequence_number") or 0  # not every middleware has them
        with suppress(InputError):
            joints = frozenset(self._fields[0].joints_in(message))
            clashing = None
            for joint in {field.joint for field in self._fields} & joints:
                before, last = self._last.get(joint, (joints, 0))
                clashing = joint if before != joints or 0 < number <= last else clashing
                self._last[joint] = (joints, number)
            if clashing:
                self._clashes.append((time.monotonic(), clashing))
