"""Starting and stopping rclpy."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from prsrl_ros.errors import InputError
from prsrl_ros.graph.environment import node_environment
from prsrl_ros.settings import Settings


@contextmanager
def ros_context(settings: Settings, ros_arguments: Sequence[str] = ()) -> Iterator[None]:
    """rclpy, confined as the settings say even if the node was started by hand."""
    environment = node_environment(settings, os.environ)
    os.environ.clear()
    os.environ.update(environment)

    import rclpy
    from rclpy.impl.implementation_singleton import rclpy_implementation as errors
    from rclpy.signals import SignalHandlerOptions

    try:
        rclpy.init(args=["", *ros_arguments], signal_handler_options=SignalHandlerOptions.NO)
    except (errors.RCLError, errors.UnknownROSArgsError) as error:
        raise InputError(f"ROS refused to start: {error}") from error
    try:
        yield
    finally:
        rclpy.try_shutdown()
