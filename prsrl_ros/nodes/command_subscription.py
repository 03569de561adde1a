"""Subscribing to commands, of which none may be lost and none may be late."""

from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from prsrl_ros.nodes.inputs import AdaptiveSubscription
from prsrl_ros.nodes.topics import Topic

_DEPTH = 5


class CommandSubscription(AdaptiveSubscription):
    """Listens both ways, and passes each message on once.

    Best effort alone may lose a stop that is sent only once. A reliable subscription alone holds
    every later message back until a lost one is repaired, which can take Fast DDS three seconds.
    """

    def __init__(self, node: Node, topic: Topic, callback: Callable[[Any], None]) -> None:
        self._passed: deque[int] = deque([0], maxlen=4 * _DEPTH)  # when each was sent
        self._repairs: Any = None
        self._sharers: list[Callable[[Any], None]] = []
        super().__init__(node, topic, callback, depth=_DEPTH)

    def share(self, callback: Callable[[Any], None]) -> None:
        """Pass each message to `callback` first, which saves it a subscription of its own."""
        self._sharers.append(callback)

    def _meet(self, offers: list[QoSProfile]) -> None:
        """A middleware that does not say when a message was sent gives no way to spot a copy."""
        offered = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        if offered and self._repairs is None and self._passed[-1]:
            self._repairs = self._subscribe(reliable=True)

    def _subscribe(self, *, reliable: bool) -> Any:
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        qos, take = QoSProfile(depth=_DEPTH, reliability=policy), partial(self._take, reliable)
        return self._node.create_subscription(
            self._topic.type, self._topic.name, take, qos, raw=True
        )

    def _take(self, reliable: bool, data: bytes, info: Mapping[str, int]) -> None:
        sent_ns = info["source_timestamp"]
        overtaken = reliable and sent_ns < self._passed[-1]
        if not (overtaken or (sent_ns and sent_ns in self._passed)):
            self._passed.append(sent_ns)
            message = deserialize_message(data, self._topic.type)
            for callback in (*self._sharers, self._callback):
                callback(message)
