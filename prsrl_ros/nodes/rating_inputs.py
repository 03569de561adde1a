"""Hears a person's "good" and "bad", from a topic and from a joystick's buttons."""

from rclpy.node import Node
from sensor_msgs.msg import Joy
from std_msgs.msg import Int8

from prsrl_ros.errors import InputError
from prsrl_ros.nodes.inputs import AdaptiveSubscription
from prsrl_ros.nodes.topics import Topic
from prsrl_ros.plants.ratings import Ratings
from prsrl_ros.robot.commands import Deadman
from prsrl_ros.robot.findings import Finding, Level
from prsrl_ros.settings import Settings

RATING = Topic("rating", Int8)
_DEPTH = 20  # a press between two messages of a quick joystick must not be overwritten


class RatingInputs:
    """It subscribes to nothing in a run that takes no ratings."""

    def __init__(
        self, node: Node, settings: Settings, ratings: Ratings, deadman: Deadman | None = None
    ) -> None:
        self._ratings = ratings
        self._logger = node.get_logger()
        self._values = {settings.good_button: 1, settings.bad_button: -1}
        self._held: set[int] = set()
        self._subscriptions: list[AdaptiveSubscription] = []
        if settings.rating != "none":
            rating = AdaptiveSubscription(node, RATING, self._on_rating, depth=_DEPTH)
            self._subscriptions.append(rating)
        if settings.joy_topic:
            topic = Topic(settings.joy_topic, Joy)
            joy = AdaptiveSubscription(node, topic, self._on_joy, depth=_DEPTH)
            self._subscriptions.append(joy)
            shared = deadman and node.resolve_topic_name(deadman.topic) == joy.name
            if deadman and shared and deadman.button in self._values:
                raise InputError(
                    f"button {deadman.button} of {joy.name} is the dead man's switch: "
                    "choose another good_button or bad_button"
                )

    def adapt(self) -> None:
        for subscription in self._subscriptions:
            subscription.adapt()

    def findings(self) -> list[Finding]:
        """A run may start without a person, as nothing is then learned from them."""
        if not self._subscriptions:
            return []
        if heard := [each.name for each in self._subscriptions if each.publishers()]:
            return [Finding(Level.OK, f"ratings can come from {' and '.join(heard)}")]
        names = " or ".join(each.name for each in self._subscriptions)
        return [Finding(Level.NOTE, f"nothing publishes ratings on {names} yet")]

    def _on_rating(self, message: Int8) -> None:
        self._ratings.hear(message.data)

    def _on_joy(self, joy: Joy) -> None:
        """A button that is held is one press."""
        if (highest := max(self._values)) >= len(joy.buttons):
            self._logger.warning(f"the joystick has no button {highest} to rate with", once=True)
        held = {button for button in self._values if any(joy.buttons[button : button + 1])}
        for button in held - self._held:
            self._ratings.hear(self._values[button])
        self._held = held
