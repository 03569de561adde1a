"""Recording through `ros2 bag record`, where the mcap library is missing."""

import subprocess
import tempfile
import time
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from pathlib import Path

import yaml
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher

from prsrl_ros.errors import RunError, pip
from prsrl_ros.nodes.inputs import message_type
from prsrl_ros.nodes.topics import MOST_KEPT
from prsrl_ros.runs.bags.folder import METADATA_FILE
from prsrl_ros.runs.bags.layout import Channel

_MOST_WAITING = 100_000  # messages of one topic
_LAST_WORDS_SEC = 3.5
_OURS = "prsrl_interfaces/"  # other topics never wait
_ACKNOWLEDGE_SEC = 0.05
_SETTLE_SEC = 0.5  # for rosbag2 to take what its middleware has acknowledged
_EXIT_SEC = 3.5


def record_command(bag: Path, topics: Sequence[str], qos_file: Path) -> list[str]:
    return [
        *("setpriv", "--pdeathsig", "TERM"),  # it must not outlive a recorder that is killed
        *("ros2", "bag", "record", "--storage", "mcap", "--output", str(bag)),
        *("--qos-profile-overrides-path", str(qos_file), "--disable-keyboard-controls"),
        *("--log-level", "warn", "--topics", *topics),
    ]


class Rosbag2Writer:
    """rosbag2 cannot rename topics, so each message is sent again under the name that it gets."""

    def __init__(self, node: Node, bag: Path, topics: Sequence[str]) -> None:
        self._node = node
        self._bag = bag
        self._waiting = defaultdict[Channel, deque[bytes]](lambda: deque(maxlen=_MOST_WAITING))
        self._written = 0  # of our own messages
        self._publishers: dict[Channel, Publisher] = {}
        self._unacknowledged: Counter[Channel] = Counter()
        self._scratch = tempfile.TemporaryDirectory(prefix="prsrl-")
        qos = {"history": "keep_last", "depth": MOST_KEPT, "reliability": "reliable"}
        qos_file = Path(self._scratch.name, "qos.yaml")
        qos_file.write_text(yaml.safe_dump({topic: dict(qos) for topic in topics}))
        # A session of its own keeps Ctrl-C from it until the last messages are passed on.
        self._process = subprocess.Popen(
            record_command(bag, topics, qos_file), stdin=subprocess.DEVNULL, start_new_session=True
        )

    def ready(self, channel: Channel) -> bool:
        """Whether rosbag2 listens to `channel` yet."""
        if channel not in self._publishers:
            kind = message_type(channel.type)
            self._publishers[channel] = self._node.create_publisher(kind, channel.topic, MOST_KEPT)
        return bool(self._publishers[channel].get_subscription_count())

    def write(self, channel: Channel, time_ns: int, data: bytes) -> None:
        if channel.type.startswith(_OURS):
            self._waiting[channel].append(data)
            self._written += 1
            self._send(channel)
        else:
            self._publishers[channel].publish(data)

    def flush(self) -> bool:
        """Whether the run may go on, with no risk of pushing out what rosbag2 still lacks."""
        if (status := self._process.poll()) is not None:
            raise RunError(
                f"'ros2 bag record' ended with status {status}; to record without it: {pip('mcap')}"
            )
        for channel in self._waiting:
            self._send(channel, _ACKNOWLEDGE_SEC)
        return not any(self._waiting.values())

    def close(self) -> None:
        deadline = time.monotonic() + _LAST_WORDS_SEC
        for channel, publisher in self._publishers.items():
            self._send(channel, max(deadline - time.monotonic(), 0))
            publisher.wait_for_all_acked(Duration(seconds=max(deadline - time.monotonic(), 0)))
        time.sleep(_SETTLE_SEC)
        self._process.terminate()
        try:
            self._process.wait(_EXIT_SEC)
        except subprocess.TimeoutExpired:
            self._process.kill()
        self._scratch.cleanup()
        self._check_whole()

    def _send(self, channel: Channel, patience_sec: float = 0.0) -> None:
        """Never more than a publisher keeps. A full history has Fast DDS ask for word at once."""
        waiting, publisher = self._waiting[channel], self._publishers[channel]
        while waiting:
            if self._unacknowledged[channel] >= MOST_KEPT:
                if not publisher.wait_for_all_acked(Duration(seconds=patience_sec)):
                    return
                self._unacknowledged[channel] = 0
            publisher.publish(waiting.popleft())
            self._unacknowledged[channel] += 1

    def _check_whole(self) -> None:
        """rosbag2 may drop what its middleware has acknowledged, but counts what it wrote."""
        try:
            (information,) = yaml.safe_load((self._bag / METADATA_FILE).read_bytes()).values()
        except OSError:
            raise RunError(f"'ros2 bag record' did not finish {self._bag}") from None
        counts = information["topics_with_message_count"]
        ours = (c["message_count"] for c in counts if c["topic_metadata"]["type"].startswith(_OURS))
        if (lost := self._written - sum(ours)) > 0:
            raise RunError(
                f"'ros2 bag record' lost {lost:,} messages; to record without it: {pip('mcap')}"
            )
