"""Subscribing to other people's topics, whatever their types and quality of service."""

import importlib
import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from prsrl_ros.errors import InputError, unknown
from prsrl_ros.nodes.topics import Topic

_ADAPT_SEC = 1.0


def message_type(name: str) -> Any:
    """The class for a name such as `nav_msgs/msg/Odometry`."""
    package, _, kind = name.split("/")
    try:
        module = importlib.import_module(f"{package}.msg")
    except ImportError as error:
        raise InputError(f"cannot load {name}: is {package} installed and sourced?") from error
    if not hasattr(module, kind):
        raise unknown(f"message in {package}", kind, (n for n in dir(module) if n[0].isupper()))
    return getattr(module, kind)


class AdaptiveSubscription:
    """Starts best-effort, which every publisher matches, and asks for more if all offer it.

    Only a `latched` input takes what was published before: an old reading would look fresh.
    """

    def __init__(
        self,
        node: Node,
        topic: Topic,
        callback: Callable[[Any], None],
        *,
        latched: bool = False,
        depth: int = 1,
    ) -> None:
        self.name = node.resolve_topic_name(topic.name)
        self._node = node
        self._topic = topic
        self._callback = callback
        self._latched = latched
        self._depth = depth
        self._adapted_at = 0.0
        self._asked = (False, False)
        self._subscription = self._subscribe()

    def publishers(self) -> list[Any]:
        return list(self._node.get_publishers_info_by_topic(self.name))

    def adapt(self) -> None:
        if time.monotonic() - self._adapted_at < _ADAPT_SEC:
            return
        offers = [publisher.qos_profile for publisher in self.publishers()]
        if not offers:
            return
        self._adapted_at = time.monotonic()
        reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
        kept = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
        wanted = (reliable and (self._latched or self._depth > 1), kept and self._latched)
        if wanted != self._asked:
            self._asked, old = wanted, self._subscription
            self._subscription = self._subscribe()
            self._node.destroy_subscription(old)

    def _subscribe(self) -> Any:
        reliable, kept = self._asked
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if kept else DurabilityPolicy.VOLATILE,
        )
        return self._node.create_subscription(
            self._topic.type, self._topic.name, self._callback, qos
        )
