"""The subscriptions that feed a robot's sampler."""

from collections.abc import Iterable
from functools import partial
from importlib.util import find_spec
from typing import Any

from prsrl_ros.nodes.base import RunNode
from prsrl_ros.nodes.command_subscription import CommandSubscription
from prsrl_ros.nodes.inputs import AdaptiveSubscription, GoalSubscription, message_type, wrong_type
from prsrl_ros.nodes.topics import Topic
from prsrl_ros.robot import RobotConfig, Sampler
from prsrl_ros.robot.findings import Arrivals, Finding
from prsrl_ros.robot.paths import unpacked_path
from prsrl_ros.robot.signals import Kind

_EVENT_DEPTH = 10  # a failure may show in one message only, and drivers may share a topic
_TRANSFORM_DEPTH = 100  # as tf2's own listener has


class Sensing:
    def __init__(
        self,
        node: RunNode,
        robot: RobotConfig,
        sampler: Sampler,
        commands: Iterable[CommandSubscription] = (),
    ) -> None:
        """An input may be one of the topics of `commands`, which are heard already."""
        self._node = node
        self._commands = {(each.name, robot.command.type): each for each in commands}
        self._robot = robot
        self._sampler = sampler
        self.arrivals = {name: Arrivals(i.max_age_sec) for name, i in robot.inputs.items()}
        self.inputs = {name: self._subscribe(name) for name in robot.inputs}
        self._transforms = self._subscribe_to_transforms()

    def adapt(self) -> None:
        """Call now and then: publishers come and go."""
        for subscription in (*self.inputs.values(), *self._transforms):
            subscription.adapt()

    def finding(self, name: str) -> Finding:
        """A goal that was heard still holds when its sender has gone."""
        subscription, wanted = self.inputs[name], self._robot.inputs[name].type
        held = name in self._robot.setpoint_inputs and self._sampler.heard(name)
        if not held and (wrong := wrong_type(subscription.name, subscription.publishers(), wanted)):
            return wrong
        return self.arrivals[name].finding(f"{subscription.name} ({wanted})")

    def _subscribe(self, name: str) -> AdaptiveSubscription:
        robot = self._robot
        source = robot.inputs[name]
        topic, take = Topic(source.topic, message_type(source.type)), partial(self._on_input, name)
        if name in robot.setpoint_inputs:
            kinds = {signal.kind for signal in robot.signals if signal.input is source}
            is_path = source.type == "nav_msgs/msg/Path" and kinds == {Kind.PATH}
            return GoalSubscription(
                self._node, topic, take, decode=unpacked_path if is_path else None
            )
        if heard := self._commands.get((self._node.resolve_topic_name(topic.name), source.type)):
            heard.share(take)
            return heard
        judged = any(name in rule.inputs and not rule.states for rule in robot.failures.values())
        shared = any(signal.input is source and signal.field.joint for signal in robot.signals)
        depth = _EVENT_DEPTH if judged or shared else 1
        return AdaptiveSubscription(self._node, topic, take, depth=depth)

    def _subscribe_to_transforms(self) -> list[AdaptiveSubscription]:
        """Poses that share a frame need none, so only a named frame makes tf2_msgs a must."""
        node, robot, frames = self._node, self._robot, self._robot.frames
        if not (robot.names_frames or (robot.uses_frames and find_spec("tf2_msgs"))):
            return []
        kind = message_type(frames.TYPE)
        moving, static = (partial(self._on_transforms, fixed) for fixed in (False, True))
        return [
            AdaptiveSubscription(node, Topic(frames.topic, kind), moving, depth=_TRANSFORM_DEPTH),
            GoalSubscription(node, Topic(frames.static_topic, kind), static, all_history=True),
        ]

    def _on_input(self, name: str, message: Any) -> None:
        now_sec = self._node.now_sec()
        self.arrivals[name].note(now_sec)
        self._sampler.receive(name, message, now_sec)

    def _on_transforms(self, static: bool, message: Any) -> None:
        self._sampler.receive_transforms(message, self._node.now_sec(), static=static)
