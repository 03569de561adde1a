"""The recorder node: writes the run's messages, and any others that the user names, to a bag."""

import json
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from importlib.util import find_spec
from itertools import islice
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from rclpy.subscription import Subscription
from std_msgs.msg import String

from prsrl_interfaces.msg import CaseBaseStatus, RecorderStatus
from prsrl_ros.errors import InputError, RunError
from prsrl_ros.nodes import topics
from prsrl_ros.nodes.base import RunNode
from prsrl_ros.nodes.definitions import definition, type_name
from prsrl_ros.nodes.inputs import message_type
from prsrl_ros.nodes.pace import LEAD_STEPS, RECORDER_STATUS
from prsrl_ros.nodes.rosbag2 import Rosbag2Writer
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.runs.bags import layout
from prsrl_ros.runs.bags.layout import Channel
from prsrl_ros.runs.bags.writer import BagWriter
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.runs.identity import header
from prsrl_ros.settings import Settings
from prsrl_ros.settings.files import parameter_file

_FLUSH_SEC = 1.0
_COLLECT_SEC = 0.05
_LAST_STATUS_SEC = 1.0
_REPORT_STEPS = LEAD_STEPS // 2
_FURTHER_DEPTH = 200
_STEP_TOPICS = (topics.OBSERVATION, topics.COMMAND, topics.DECISION)
_EPISODE_TOPICS = (topics.EPISODE_RESULT, topics.CASE_BASE_STATUS)


class RecorderNode(RunNode):
    """It never decodes a message. The monitor starts the run once it listens to observations."""

    def __init__(self, settings: Settings) -> None:
        self._folder = RunFolder.of(settings)
        portable = parameter_file(settings.changed(out=""))
        description = header(make_problem(settings)) | {"settings": portable}
        self._description = serialize_message(String(data=json.dumps(description)))
        self._bag: BagWriter | Rosbag2Writer | None = None
        self._per_step: list[Subscription] = []
        super().__init__("recorder", settings)
        self._prefix = layout.prefix(settings.namespace)
        self._channels = {
            name: self._channel(self._prefix + name, type_name(kind))
            for name, kind in [(t.name, t.type) for t in _STEP_TOPICS + _EPISODE_TOPICS]
            + [(layout.DESCRIPTION, String)]
        }
        self._unheard = self._further_topics()
        self._listening = False
        self._recent: OrderedDict[tuple[str, bytes], None] = OrderedDict()
        self._times: dict[Channel, int] = {}
        self._reached = {topic.name: (0, 0) for topic in _STEP_TOPICS}
        self._ending: tuple[int, int] | None = None  # of an episode that is not yet reported
        self._latest = {topic.name: 0 for topic in _EPISODE_TOPICS}  # episodes
        self._unrecorded: Counter[int] = Counter()  # observations, by episode
        self._status = RecorderStatus()
        self._statuses = self.advertise(RECORDER_STATUS)
        self.subscribe(topics.CASE_BASE_STATUS, self._open)
        self.create_timer(_FLUSH_SEC, self._flush, clock=self.steady_clock)
        self.create_timer(_COLLECT_SEC, self._collect, clock=self.steady_clock)

    @property
    def subscriptions(self) -> Iterator[Subscription]:
        """Those that wake the node. Waking for each step would cost more than writing it."""
        return (each for each in super().subscriptions if each not in self._per_step)

    def chores(self) -> None:
        if self._bag is None:
            return
        ready = [self._bag.ready(channel) for channel in self._channels.values()]
        if all(ready) and not self._listening:
            self._listen()
        for topic, stored in list(self._unheard.items()):
            self._follow(self._bag, topic, stored)

    def destroy_node(self) -> None:
        try:
            if self._bag is not None:
                self._close(self._bag)
        finally:
            super().destroy_node()

    def _further_topics(self) -> dict[str, str]:
        """The name in the bag for each of the user's topics that is not recorded anyway."""
        ours = {self.resolve_topic_name(name) for name in layout.RUN_TOPICS}
        further = {}
        for name in self.settings.record_topics:
            try:
                topic = self.resolve_topic_name(name)
            except RuntimeError:
                raise InputError(f"'{name}' in record_topics is not a topic's name") from None
            if topic not in ours:
                further[topic] = f"{self._prefix}{layout.FURTHER}{topic}"
        return further

    def _channel(self, topic: str, kind: str) -> Channel:
        text = definition(kind)
        return Channel(topic, kind, text, "ros2msg" if text else "")

    def _open(self, saved: CaseBaseStatus) -> None:
        """The case base's first word says that the folder is laid out, and where the run is."""
        if self._bag is not None:
            return
        self._status.episode = saved.episode
        bags = self._folder.bags()
        if find_spec("mcap"):
            self._bag = BagWriter(
                bags[-1] if bags else self._folder.bag, self._prefix, saved.episode
            )
        else:
            names = [channel.topic for channel in self._channels.values()]
            names += self._unheard.values()
            self._bag = Rosbag2Writer(self, self._folder.next_bag(), names)
        self.chores()

    def _listen(self) -> None:
        self._listening = True
        self._write(self._channels[layout.DESCRIPTION], time.time_ns(), self._description)
        self._flush()
        for topic in _EPISODE_TOPICS:
            take = partial(self._on_episode, topic.name)
            self._subscribe(topic.type, topic.name, topic.qos(), take)
        for topic in reversed(_STEP_TOPICS):
            take = partial(self._on_step, topic.name)
            self._per_step.append(self._subscribe(topic.type, topic.name, topic.qos(), take))

    def _follow(self, bag: BagWriter | Rosbag2Writer, topic: str, stored: str) -> None:
        """Subscribe to one of the user's topics, once a publisher shows its type and quality."""
        publishers = self.get_publishers_info_by_topic(topic)
        if not publishers:
            return
        kind, qos = publishers[0].topic_type, QoSProfile(depth=_FURTHER_DEPTH)
        try:
            channel = self._channel(stored, kind)
            if not bag.ready(channel):
                return
            offers = [publisher.qos_profile for publisher in publishers]
            if any(offer.reliability != ReliabilityPolicy.RELIABLE for offer in offers):
                qos.reliability = ReliabilityPolicy.BEST_EFFORT
            if all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers):
                qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
            self._subscribe(message_type(kind), topic, qos, partial(self._on_further, channel))
        except InputError as error:
            self.get_logger().error(f"cannot record {topic}: {error}")
        del self._unheard[topic]

    def _subscribe(
        self, kind: Any, topic: str, qos: QoSProfile, take: Callable[..., None]
    ) -> Subscription:
        return self.create_subscription(kind, topic, take, qos, raw=True)

    def _on_further(self, channel: Channel, data: bytes, info: Mapping[str, int]) -> None:
        self._write(channel, info["received_timestamp"] or time.time_ns(), data)

    def _on_step(self, name: str, data: bytes, info: Mapping[str, int]) -> None:
        if not self._is_repeat(name, data):
            self._write(self._channels[name], info["source_timestamp"], data)
            episode, step = layout.position(name, data)
            if name == topics.OBSERVATION.name:
                self._count(episode, step)
            self._reached[name] = (episode, step + (name != topics.OBSERVATION.name))

    def _count(self, episode: int, step: int) -> None:
        self._unrecorded[episode] -= 1
        last_episode, last_step = self._reached[topics.OBSERVATION.name]
        if step > (last_step + 1 if episode == last_episode else 0):
            self.get_logger().error(f"the bag lacks steps before step {step} of episode {episode}")

    def _on_episode(self, name: str, data: bytes, info: Mapping[str, int]) -> None:
        """It gets a chunk of its own, so that a report need not read the steps around it."""
        if self._is_repeat(name, data):
            return
        _drain(self._per_step)
        self._flush()
        self._write(self._channels[name], info["source_timestamp"], data)
        self._flush()
        self._latest[name] = layout.position(name, data)[0]
        if name == topics.EPISODE_RESULT.name:
            self._ending = episode, steps = layout.position(name, data)
            self._unrecorded[episode] += steps + 1
        self._report()

    def _collect(self) -> None:
        _drain(self._per_step)
        self._report()

    def _is_repeat(self, name: str, data: bytes) -> bool:
        """After a long freeze DDS connects afresh, and sends all that the publishers kept."""
        key = (name, data[:20])
        if key in self._recent:
            return True
        self._recent[key] = None
        if len(self._recent) > 10 * topics.OBSERVATION.kept:
            self._recent.popitem(last=False)
        return False

    def _write(self, channel: Channel, time_ns: int, data: bytes) -> None:
        """Readers sort by time, so within a topic it never goes back."""
        self._times[channel] = time_ns = max(time_ns, self._times.get(channel, 0))
        if self._bag is not None:
            self._bag.write(channel, time_ns, data)

    def _flush(self) -> bool:
        return self._bag is not None and self._bag.flush()

    def _report(self) -> None:
        """Tell a run in lockstep how far it may go."""
        if self.settings.realtime:
            return
        reached, status = min(self._reached.values()), self._status
        if self._ending and reached >= self._ending and self._flush():
            status.episode, status.steps, self._ending = self._ending[0], 0, None
        elif reached >= (status.episode + 1, status.steps + _REPORT_STEPS) and self._flush():
            status.steps = reached[1]
        else:
            return
        self._statuses.publish(status)

    def _lacks_status(self) -> bool:
        return self._latest[topics.CASE_BASE_STATUS.name] < self._latest[topics.EPISODE_RESULT.name]

    def _close(self, bag: BagWriter | Rosbag2Writer) -> None:
        """The last episode's count of cases is the run's last message, and may be sent again."""
        raw = [each for each in super().subscriptions if each.raw]
        deadline = time.monotonic() + _LAST_STATUS_SEC
        try:
            _drain(raw)
            while self._lacks_status() and time.monotonic() < deadline:
                time.sleep(_COLLECT_SEC)
                _drain(raw)
        finally:
            bag.close()
        for topic in self._unheard:
            self.get_logger().warning(f"nothing published {topic}, so it is not in the bag")
        if lost := (+self._unrecorded).total():
            raise RunError(f"the bag lacks {lost:,} observations: the recorder fell too far behind")


def _drain(subscriptions: Iterable[Subscription]) -> None:
    for waiting in subscriptions:
        take = partial(waiting.handle.take_message, waiting.msg_type, True)
        for taken in islice(iter(take, None), waiting.qos_profile.depth):
            waiting.callback(*taken)


make = RecorderNode
