"""The settings as a node's ROS parameters."""

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from prsrl_ros.errors import InputError
from prsrl_ros.graph.live import keep_live_settings
from prsrl_ros.learning.actor import Actor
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


def allow_retuning(node: Node, actor: Actor) -> None:
    """Setting a live parameter of `node` changes `actor`, and outlasts a restart."""

    def retune(parameters: list[Parameter]) -> SetParametersResult:
        values = {p.name: p.value for p in parameters if p.name != "use_sim_time"}
        try:
            actor.settings = actor.settings.changed(**values)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        node.get_logger().info(", ".join(f"{name} is now {x}" for name, x in values.items()))
        return SetParametersResult(successful=True)

    def keep(parameters: list[Parameter]) -> None:
        keep_live_settings({parameter.name: parameter.value for parameter in parameters})

    node.add_on_set_parameters_callback(retune)
    node.add_post_set_parameters_callback(keep)
