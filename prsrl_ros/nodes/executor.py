"""Running a node's callbacks."""

from collections.abc import Callable

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node


def spin(node: Node, until: Callable[[], bool]) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not until():
        executor.spin_once()
