"""Who else is on the graph: what stands behind us, and second sources for what we rely on."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from rclpy.node import Node, NodeNameNonExistentError

from prsrl_ros.robot.findings import Finding, Level
from prsrl_ros.robot.outlet import Backing
from prsrl_ros.robot.switch import OVERRIDE_SUFFIX
from prsrl_ros.robot.wiring import Wiring

# The names that recorders, echoes and viewers give their nodes. None of them is a robot.
_ONLOOKERS = re.compile(
    r"recorder|check_\d+|rosbag2_recorder.*|_ros2cli_.*|rqt_gui.*|rviz.*|plotjuggler.*"
    r"|foxglove_bridge.*"
)


class Neighbours:
    def __init__(self, node: Node, wiring: Wiring, teacher_topic: str) -> None:
        """`teacher_topic` is a full name, or nothing if the teacher is no topic."""
        self.command = node.resolve_topic_name(wiring.command.topic)
        self._node = node
        self._wiring = wiring
        self._teacher = teacher_topic

    def publishers(self, topic: str) -> list[Any]:
        return self._others(self._node.get_publishers_info_by_topic(topic))

    def listeners(self, topic: str) -> list[Any]:
        ends = self._others(self._node.get_subscriptions_info_by_topic(topic))
        return [end for end in ends if not _ONLOOKERS.fullmatch(end.node_name)]

    def backing(self) -> Backing:
        """Another multiplexer is taken for granted only if all who hear us hear the controller."""
        if self._multiplexers():
            return Backing.OURS
        ours = set(_names(self.listeners(self.command)))
        shared = self._teacher and ours and ours <= set(_names(self.listeners(self._teacher)))
        return Backing.OTHER if shared else Backing.NONE

    def rivalry(self) -> str:
        """Who else commands the robot, unless the config says how to see what came of that."""
        rivals = _names(self.publishers(self.command + OVERRIDE_SUFFIX))
        multiplexers = self._multiplexers()
        if not (multiplexers and self._wiring.applied):
            rivals += [n for n in _names(self.publishers(self.command)) if n not in multiplexers]
        return f"{', '.join(dict.fromkeys(rivals))} commands {self.command}" if rivals else ""

    def second_publisher(self, topic: str) -> str:
        names = _names(self.publishers(topic))
        return f"{topic} has {len(names)} publishers: {', '.join(names)}" if len(names) > 1 else ""

    def second_server(self, service: str, *, respawns: bool = False) -> str:
        """DDS remembers a killed node for a while, so one that we restart may be there twice."""
        node = self._node
        service = node.resolve_service_name(service)
        count, names = node.count_services(service), set()
        for name, space in node.get_node_names_and_namespaces() if count > 1 else ():
            with suppress(NodeNameNonExistentError):
                if service in dict(node.get_service_names_and_types_by_node(name, space)):
                    names.add(f"{space.rstrip('/')}/{name}")
        if (len(names) if respawns else count) < 2:
            return ""
        return f"{service} has {count} servers: {', '.join(sorted(names))}"

    def backing_finding(self) -> Finding:
        backing = self.backing()
        if backing is not Backing.NONE:
            ours = backing is Backing.OURS
            names = self._multiplexers() if ours else set(_names(self.listeners(self.command)))
            return Finding(Level.OK, f"{', '.join(sorted(names))} stands behind us")
        text = "nothing stands behind us: the robot gets no command unless a run is going on"
        if self._teacher:
            text += (
                f". Start prsrl_multiplexer --ros-args -p type:={self._wiring.command.type} "
                f"-p teacher_topic:={self._teacher} -p command_topic:={self.command}"
            )
        return Finding(Level.NOTE, text)

    def _multiplexers(self) -> set[str]:
        names = set(_names(self.listeners(self.command + OVERRIDE_SUFFIX)))
        names &= set(_names(self.publishers(self.command))) if names else names
        return (
            names & set(_names(self.listeners(self._teacher))) if names and self._teacher else names
        )

    def _others(self, ends: Iterable[Any]) -> list[Any]:
        own = (self._node.get_namespace(), self._node.get_name())
        return [end for end in ends if (end.node_namespace, end.node_name) != own]


def _names(ends: Iterable[Any]) -> list[str]:
    return [f"{end.node_namespace.rstrip('/')}/{end.node_name}" for end in ends]
