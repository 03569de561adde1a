"""Subscribing to other people's topics, whatever their types and quality of service."""

import importlib
import time
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from prsrl_ros.errors import InputError, unknown
from prsrl_ros.nodes.topics import Topic
from prsrl_ros.robot.findings import Finding, Level

_ADAPT_SEC = 1.0
_GOAL_DEPTH = 100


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


def wrong_type(name: str, ends: list[Any], wanted: str, role: str = "publisher") -> Finding | None:
    """What is wrong, unless one of a topic's `ends` has the `wanted` type."""
    types = {end.topic_type for end in ends}
    if wanted in types:
        return None
    found = f"is of type {', '.join(types)}, not {wanted}" if types else f"has no {role}"
    return Finding(Level.FAIL, f"{name} {found}")


class AdaptiveSubscription:
    """Starts best-effort, which every publisher matches. With a queue, it asks for more if it can.

    It never takes what was published before it began: an old reading would look fresh.
    """

    def __init__(
        self, node: Node, topic: Topic, callback: Callable[[Any], None], *, depth: int = 1
    ) -> None:
        self.name = node.resolve_topic_name(topic.name)
        self._node = node
        self._topic = topic
        self._callback = callback
        self._depth = depth
        self._adapted_at = 0.0
        self._subscription = self._subscribe(reliable=False)

    def publishers(self) -> list[Any]:
        return list(self._node.get_publishers_info_by_topic(self.name))

    def adapt(self) -> None:
        """Call often: it looks at the publishers once a second, and until there is one."""
        if time.monotonic() - self._adapted_at >= _ADAPT_SEC:
            self.meet_publishers()

    def meet_publishers(self) -> None:
        if publishers := self.publishers():
            self._adapted_at = time.monotonic()
            self._meet([publisher.qos_profile for publisher in publishers])

    def _meet(self, offers: list[QoSProfile]) -> None:
        reliable = self._depth > 1 and all(map(_is_reliable, offers))
        if reliable != _is_reliable(self._subscription.qos_profile):
            old, self._subscription = self._subscription, self._subscribe(reliable=reliable)
            self._node.destroy_subscription(old)

    def _subscribe(self, *, reliable: bool) -> Any:
        qos = _qos(self._depth, reliable=reliable, latched=False)
        return self._node.create_subscription(
            self._topic.type, self._topic.name, self._callback, qos
        )


class GoalSubscription(AdaptiveSubscription):
    """For what may be sent only once. No one subscription suits every kind of publisher.

    So it keeps one for each kind that it has met, and passes each message on once. What a latched
    publisher kept is passed over if a later message has come already, unless `all_history`.
    """

    def __init__(
        self,
        node: Node,
        topic: Topic,
        callback: Callable[[Any], None],
        *,
        all_history: bool = False,
        decode: Callable[[bytes], Any] | None = None,
    ) -> None:
        self._all_history = all_history
        self._decode = decode or (lambda data: deserialize_message(data, topic.type))
        self._kinds: set[tuple[bool, bool]] = set()
        self._passed: deque[int] = deque(maxlen=_GOAL_DEPTH)  # when each was sent
        super().__init__(node, topic, callback, depth=_GOAL_DEPTH)

    def _meet(self, offers: list[QoSProfile]) -> None:
        for offer in offers:
            latched = offer.durability == DurabilityPolicy.TRANSIENT_LOCAL
            if (_is_reliable(offer), latched) not in self._kinds:
                self._subscribe(reliable=_is_reliable(offer), latched=latched)

    def _subscribe(self, *, reliable: bool, latched: bool = False) -> Any:
        self._kinds.add((reliable, latched))
        # A stream of goals must not queue up. Static transforms each say something else.
        qos = _qos(self._depth if self._all_history else 1, reliable=reliable, latched=latched)
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)  # of the other kinds
        take = partial(self._take, latched)
        kind, name = self._topic.type, self._topic.name
        return self._node.create_subscription(
            kind, name, take, qos, raw=True, event_callbacks=quiet
        )

    def _take(self, latched: bool, data: bytes, info: Mapping[str, int]) -> None:
        sent_ns = info["source_timestamp"]
        outdated = latched and not self._all_history and sent_ns < max(self._passed, default=0)
        if not (sent_ns and (outdated or sent_ns in self._passed)):
            self._passed.append(sent_ns)
            self._callback(self._decode(data))


def _is_reliable(qos: QoSProfile) -> bool:
    return bool(qos.reliability == ReliabilityPolicy.RELIABLE)


def _qos(depth: int, *, reliable: bool, latched: bool) -> QoSProfile:
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )
