"""The settings as a node's ROS parameters."""

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from prsrl_ros.settings import DECLARED, Settings
from prsrl_ros.settings.files import plain


def declare_settings(node: Node, settings: Settings) -> None:
    """Show the effective values. Only the learner's live ones can be set."""
    parameters = [
        (
            name,
            plain(getattr(settings, name)),
            ParameterDescriptor(
                description=declaration.help,
                read_only=not (declaration.rules.live and node.get_name() == "learner"),
                dynamic_typing=True,  # so that 6, 6.0 and "6e0" are the same
            ),
        )
        for name, declaration in DECLARED.items()
        if declaration.kind != "section" and not node.has_parameter(name)
    ]
    node.declare_parameters("", parameters, ignore_override=True)
