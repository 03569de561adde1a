"""A bag's folder: numbered MCAP files, and the metadata.yaml that lists them."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

import yaml

from prsrl_ros.runs.atomic import replacing
from prsrl_ros.runs.bags.layout import RUN_TOPICS, UNFINISHED, Channel, Message, position
from prsrl_ros.runs.bags.mcap_file import McapIndex, McapWriter, is_whole, scan

METADATA_FILE = "metadata.yaml"
_METADATA_VERSION = 8


def number(path: Path) -> int:
    """The number at the end of a bag's or a file's name, or 0."""
    return int(re.findall(r"\d*$", path.stem)[0] or 0)


def files(bag: Path) -> list[Path]:
    return sorted(bag.glob("*.mcap"), key=number)


def repair(bag: Path) -> None:
    """Finish what a killed recorder left. Hold the folder's lock; a sound bag is not touched."""
    for path in files(bag):
        if not is_whole(path):
            (bag / METADATA_FILE).unlink(missing_ok=True)
            rewrite(path, scan(path))
    if not (bag / METADATA_FILE).exists():
        write_metadata(bag)


def has_steps(bag: Path) -> bool:
    """Whether one of our bags holds an observation. One that we cannot read here may."""
    if not find_spec("mcap"):
        return True
    messages = (message for path in files(bag) for message in scan(path))
    return any(message.channel.topic.endswith("/observation") for message in messages)


def set_aside(bag: Path, prefix: str, saved_episode: int) -> None:
    """Move what follows the checkpoint to other topics, as those episodes will be flown again."""
    names = {prefix + name: name for name in RUN_TOPICS}

    def episode(message: Message) -> int | None:
        name = names.get(message.channel.topic)
        return position(name, message.data)[0] if name else None

    def moved(message: Message) -> Message:
        if (episode(message) or 0) <= saved_episode:
            return message
        topic = f"{prefix}{UNFINISHED}/{names[message.channel.topic]}"
        return message._replace(channel=message.channel._replace(topic=topic))

    for path in reversed(files(bag)):
        seen = {(episode(message), message.channel.topic) for message in scan(path)}
        if any((flown or 0) > saved_episode for flown, _ in seen):
            (bag / METADATA_FILE).unlink(missing_ok=True)
            rewrite(path, map(moved, scan(path)))
        if (saved_episode, prefix + "observation") in seen:
            return


def write_metadata(bag: Path) -> None:
    indexes = [McapIndex(path) for path in files(bag)]
    counts: Counter[Channel] = Counter()
    for index in indexes:
        for channel, count in index.counts.items():
            counts[channel._replace(definition=b"")] += count
    information = {
        "version": _METADATA_VERSION,
        "storage_identifier": "mcap",
        **_extent(indexes),
        "topics_with_message_count": [
            {
                "topic_metadata": {
                    "name": channel.topic,
                    "type": channel.type,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": channel.qos,
                    "type_description_hash": "",
                },
                "message_count": count,
            }
            for channel, count in counts.items()
        ],
        "compression_format": "",
        "compression_mode": "",
        "relative_file_paths": [index.path.name for index in indexes],
        "files": [{"path": index.path.name, **_extent([index])} for index in indexes],
        "custom_data": {},
        "ros_distro": os.environ.get("ROS_DISTRO", ""),
    }
    with replacing(bag / METADATA_FILE) as stream:
        document = {"rosbag2_bagfile_information": information}
        yaml.safe_dump(document, stream, encoding="utf-8", sort_keys=False)


def _extent(indexes: list[McapIndex]) -> dict[str, object]:
    filled = [index for index in indexes if index.counts]
    start_ns = min((index.start_ns for index in filled), default=0)
    end_ns = max((index.end_ns for index in filled), default=0)
    return {
        "starting_time": {"nanoseconds_since_epoch": start_ns},
        "duration": {"nanoseconds": end_ns - start_ns},
        "message_count": sum(sum(index.counts.values()) for index in filled),
    }


def rewrite(path: Path, messages: Iterable[Message]) -> None:
    with replacing(path) as stream:
        writer = McapWriter(stream)
        for message in messages:
            writer.write(*message)
        writer.finish()
