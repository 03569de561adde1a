"""What every node of a run has: its parameters, its patience, and its reasons to exit."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher

from prsrl_interfaces.msg import RunStatus
from prsrl_ros.errors import RunError
from prsrl_ros.graph.environment import LAUNCHER_PID
from prsrl_ros.nodes import topics
from prsrl_ros.nodes.context import context_for
from prsrl_ros.nodes.parameters import declare_settings
from prsrl_ros.nodes.topics import Topic
from prsrl_ros.settings import Settings

_CHORES_SEC = 0.2
_REMINDER_SEC = 3.0
LAST_WORDS = Duration(seconds=1)


class RunNode(Node):
    patience = 1.0
    """Multiplies `timeout_sec`: a node that waits on a waiting node leaves the blame to that."""
    keeps_time = False
    """Whether the node needs /clock when the robot is on simulated time."""

    def __init__(self, name: str, settings: Settings) -> None:
        on_sim_time = settings.use_sim_time and self.keeps_time
        sim_time = Parameter("use_sim_time", value=on_sim_time)
        super().__init__(
            name,
            namespace=settings.namespace,
            context=context_for(settings),
            parameter_overrides=[sim_time],
        )
        self.settings = settings
        self.finished = False
        self.guests: list[Node] = []
        """Further nodes of this process, which are spun and destroyed with this one."""
        self.launcher_suspended = False
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.control_clock = self.get_clock() if on_sim_time else self.steady_clock
        self._parent = int(os.environ.get(LAUNCHER_PID, "0"))
        self._awaited = ""
        self._waiting_since = self._reminded = time.monotonic()
        declare_settings(self, settings)
        self.create_timer(_CHORES_SEC, self._chores, clock=self.steady_clock)
        self.subscribe(topics.RUN_STATUS, self.on_run_status)

    def now_sec(self) -> float:
        """The time by which periods and the ages of messages are measured."""
        if self.control_clock is self.steady_clock:
            return time.monotonic()
        return float(self.control_clock.now().nanoseconds / 1e9)

    def stamp(self) -> Any:
        if self.control_clock is not self.steady_clock:
            return self.control_clock.now().to_msg()
        sec, nanosec = divmod(time.time_ns(), 10**9)
        return Time(sec=sec, nanosec=nanosec)

    def advertise(self, topic: Topic) -> Publisher:
        return self.create_publisher(topic.type, topic.name, topic.qos())

    def subscribe(
        self, topic: Topic, callback: Callable[[Any], None], history: bool = True
    ) -> None:
        self.create_subscription(topic.type, topic.name, callback, topic.qos(history=history))

    def on_run_status(self, status: RunStatus) -> None:
        self.finished |= status.finished

    def chores(self) -> None:
        """Called five times a second."""

    def on_launcher_suspended(self) -> None:
        """Called after Ctrl-Z, when nobody can see the run or interrupt it."""

    def awaited(self) -> str:
        """What this node waits for, in words that change as the run makes progress."""
        return ""

    def destroy_node(self) -> None:
        if self.finished:
            for publisher in self.publishers:
                publisher.wait_for_all_acked(LAST_WORDS)
        for guest in self.guests:
            guest.destroy_node()
        super().destroy_node()

    def _chores(self) -> None:
        if self._parent and os.getppid() != self._parent:
            raise RunError("the launcher is gone")
        if self._parent and self.settings.realtime:
            before, self.launcher_suspended = self.launcher_suspended, _is_suspended(self._parent)
            if self.launcher_suspended and not before:
                self.on_launcher_suspended()
        self.chores()
        awaited, now = self.awaited(), time.monotonic()
        if awaited != self._awaited or not awaited:
            self._awaited, self._waiting_since, self._reminded = awaited, now, now
        waited = now - self._waiting_since
        if waited > self.patience * self.settings.timeout_sec and not self.settings.realtime:
            raise RunError(f"gave up after {waited:.0f} s of waiting for {awaited}")
        if now - self._reminded > max(_REMINDER_SEC, waited / 3):
            self.get_logger().info(f"waiting for {awaited}")
            self._reminded = now


def _is_suspended(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0] == b"T"
    except OSError:
        return False
