"""What the three stand-in robots share: a clock, a meter, and the nodes that carry their topics.

A stand-in only makes and takes messages, so it also runs without a graph, as fast as it can.
"""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header

TICK_SEC = 0.01
REPORT_SEC = 10.0

Sent = Iterator[tuple[str, Any]]
"""Topics, each with a message."""


class Port(NamedTuple):
    node: str
    topic: str
    type: Any
    qos: Any = 10


class StandIn(ABC):
    unit: str  # of the tracking error
    listens: Port
    publishes: list[Port]

    def __init__(self) -> None:
        self.ticks = 0
        self.epoch_ns = 10**9
        self._squares: list[float] = []

    @abstractmethod
    def receive(self, command: Any) -> None: ...

    @abstractmethod
    def advance(self) -> Sent:
        """One tick of the physics and of the stack."""

    @abstractmethod
    def tracking_error(self) -> float | None:
        """The true one, or None while the controller tracks nothing."""

    @property
    def time_sec(self) -> float:
        return self.ticks * TICK_SEC

    def tick(self) -> Sent:
        self.ticks += 1
        yield from self.advance()
        if (error := self.tracking_error()) is not None:
            self._squares.append(error**2)

    def at(self, rate_hz: float, phase: int = 0) -> bool:
        """Whether something that runs at this rate is due."""
        return self.ticks % round(1 / (rate_hz * TICK_SEC)) == phase

    def header(self, frame: str = "") -> Header:
        header, time_ns = Header(frame_id=frame), self.epoch_ns + round(self.time_sec * 1e9)
        header.stamp.sec, header.stamp.nanosec = divmod(time_ns, 10**9)
        return header

    def take_rms(self) -> float:
        """Of the tracking error since the last call."""
        squares, self._squares = self._squares, []
        return math.sqrt(sum(squares) / len(squares)) if squares else math.nan

    def report(self) -> str:
        return f"{self.time_sec:.0f} s: tracking error {self.take_rms():.5f} {self.unit} RMS"


def host(make: Callable[[Node], StandIn]) -> None:
    """Run a stand-in under its stack's node names. `make` may declare parameters.

    With `publish_clock` it is a simulator: its time is on /clock, and slows down with the computer.
    """
    rclpy.init()
    own = rclpy.create_node("stand_in")
    robot, simulated = make(own), own.declare_parameter("publish_clock", False).value
    names = {port.node for port in (robot.listens, *robot.publishes)}
    nodes = {name: rclpy.create_node(name, start_parameter_services=False) for name in names}
    publishers = {
        port.topic: nodes[port.node].create_publisher(port.type, port.topic, port.qos)
        for port in robot.publishes
    }
    node, topic, kind, qos = robot.listens
    nodes[node].create_subscription(kind, topic, robot.receive, qos)
    started, robot.epoch_ns = time.monotonic(), time.time_ns()
    clock = own.create_publisher(Clock, "/clock", 1) if simulated else None

    def step() -> None:
        for topic, message in robot.tick():
            publishers[topic].publish(message)
        if clock:
            clock.publish(Clock(clock=robot.header().stamp))
        if robot.at(1 / REPORT_SEC):
            own.get_logger().info(robot.report())

    def catch_up() -> None:
        """The real world does not wait for a busy computer."""
        while robot.time_sec + TICK_SEC / 2 < time.monotonic() - started:
            step()

    nodes[node].create_timer(TICK_SEC, step if simulated else catch_up)
    try:
        rclpy.spin(nodes[node], SingleThreadedExecutor())
    except KeyboardInterrupt:
        pass
    except Exception:
        if rclpy.ok():  # otherwise a signal has shut ROS down, perhaps in mid-callback
            raise
