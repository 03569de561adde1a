"""What our bags hold, and under which names."""

import struct
from typing import NamedTuple

RECORDED = "recorded"
"""Every topic is stored below this name, so that playing a bag back reaches no live node."""

UNFINISHED = "unfinished"
"""Below that, where the steps of an interrupted episode go when its run is resumed."""

FURTHER = "topics"
"""Below that, where the user's own topics go, with their full names."""

DESCRIPTION = "description"

# Where `episode` is in each of the graph's messages: after the CDR header, and the stamp if any.
_EPISODE_AT = {
    "observation": 12,
    "command": 12,
    "decision": 12,
    "episode_result": 4,
    "case_base_status": 4,
}
RUN_TOPICS = tuple(_EPISODE_AT)


class Channel(NamedTuple):
    """A topic of a bag."""

    topic: str
    type: str
    definition: bytes  # of the type and of all the types within it
    encoding: str = "ros2msg"  # of the definition
    qos: str = ""  # rosbag2's offered_qos_profiles


class Message(NamedTuple):
    channel: Channel
    time_ns: int
    data: bytes  # CDR


def full_type(name: str) -> str:
    """Old bags leave out the `msg`."""
    return name.replace("/", "/msg/") if name.count("/") == 1 else name


def prefix(namespace: str) -> str:
    return f"/{namespace}/{RECORDED}/".replace("//", "/")


def position(name: str, data: bytes) -> tuple[int, int]:
    """The episode of a serialised message on one of `RUN_TOPICS`, and the number that follows it.

    That is the step, an episode's length, or the count of cases.
    """
    return struct.unpack_from("<II" if data[1] else ">II", data, _EPISODE_AT[name])
