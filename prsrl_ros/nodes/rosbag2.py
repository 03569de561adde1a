"""Recording through `ros2 bag record`, where the mcap library is missing."""

import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import yaml
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher

from prsrl_ros.errors import RunError, pip
from prsrl_ros.nodes.inputs import message_type
from prsrl_ros.runs.bags.layout import Channel

_DEPTH = 20_000
# Fast DDS asks for acknowledgements only every three seconds, so we seldom wait for them.
_MOST_UNACKNOWLEDGED = _DEPTH - 2000
_LAST_WORDS_SEC = 3.5
_OURS = "prsrl_interfaces/"  # other topics never wait, and so are never all acknowledged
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
        self._publishers: dict[Channel, Publisher] = {}
        self._unacknowledged: Counter[Channel] = Counter()
        self._scratch = tempfile.TemporaryDirectory(prefix="prsrl-")
        qos = {"history": "keep_last", "depth": _DEPTH, "reliability": "reliable"}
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
            self._publishers[channel] = self._node.create_publisher(kind, channel.topic, _DEPTH)
        return bool(self._publishers[channel].get_subscription_count())

    def write(self, channel: Channel, time_ns: int, data: bytes) -> None:
        self._publishers[channel].publish(data)
        self._unacknowledged[channel] += 1

    def flush(self) -> bool:
        """Whether the run may go on, with no risk of pushing out what rosbag2 still lacks."""
        if (status := self._process.poll()) is not None:
            raise RunError(
                f"'ros2 bag record' ended with status {status}; to record without it: {pip('mcap')}"
            )
        for channel, publisher in self._publishers.items():
            if publisher.wait_for_all_acked(Duration()):
                self._unacknowledged[channel] = 0
        steps = (n for c, n in self._unacknowledged.items() if c.type.startswith(_OURS))
        return max(steps, default=0) < _MOST_UNACKNOWLEDGED

    def close(self) -> None:
        deadline = time.monotonic() + _LAST_WORDS_SEC
        for publisher in self._publishers.values():
            publisher.wait_for_all_acked(Duration(seconds=max(deadline - time.monotonic(), 0)))
        time.sleep(_SETTLE_SEC)
        self._process.terminate()
        try:
            self._process.wait(_EXIT_SEC)
        except subprocess.TimeoutExpired:
            self._process.kill()
        self._scratch.cleanup()
