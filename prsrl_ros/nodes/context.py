"""Starting and stopping rclpy."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from prsrl_ros.errors import InputError
from prsrl_ros.graph.environment import node_environment
from prsrl_ros.settings import Settings


def context_for(settings: Settings) -> Any:
    """A Gymnasium environment may start and stop rclpy's default context, so it is left free."""
    return _own_context() if settings.plant == "gym" else None


@cache
def _own_context() -> Any:
    from rclpy.context import Context

    return Context()


@contextmanager
def ros_context(settings: Settings, ros_arguments: Sequence[str] = ()) -> Iterator[None]:
    """rclpy, confined as the settings say even if the node was started by hand."""
    environment = node_environment(settings, os.environ)
    os.environ.clear()
    os.environ.update(environment)

    import rclpy
    from rclpy.impl.implementation_singleton import rclpy_implementation as errors
    from rclpy.signals import SignalHandlerOptions

    arguments, signals = ["", *ros_arguments], SignalHandlerOptions.NO
    try:
        rclpy.init(args=arguments, context=context_for(settings), signal_handler_options=signals)
    except (errors.RCLError, errors.UnknownROSArgsError) as error:
        raise InputError(f"ROS refused to start: {error}") from error
    try:
        yield
    finally:
        rclpy.try_shutdown(context=context_for(settings))
