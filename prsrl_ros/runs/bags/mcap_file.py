"""One MCAP file of a bag."""

import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from prsrl_ros.errors import require
from prsrl_ros.runs.bags.layout import Channel, Message, full_type

_MAGIC = b"\x89MCAP0\r\n"
_LIBRARY = "prsrl_ros"
_QOS = "offered_qos_profiles"


class McapWriter:
    """Writes messages in compressed chunks, each of which survives a later crash."""

    def __init__(self, stream: BinaryIO) -> None:
        self._writer = require("mcap.writer", "writing a bag").Writer(stream)
        self._writer.start(profile="ros2", library=_LIBRARY)
        self._schemas: dict[str, int] = {}
        self._channels: dict[Channel, int] = {}
        self.count = 0

    def write(self, channel: Channel, time_ns: int, data: bytes) -> None:
        number = self._channels.get(channel) or self._register(channel)
        self._writer.add_message(number, time_ns, data, time_ns)
        self.count += 1

    def flush(self) -> None:
        self._writer.flush()

    def finish(self) -> None:
        self._writer.finish()

    def _register(self, channel: Channel) -> int:
        if channel.type not in self._schemas:
            self._schemas[channel.type] = self._writer.register_schema(
                channel.type, channel.encoding, channel.definition
            )
        self._channels[channel] = self._writer.register_channel(
            channel.topic, "cdr", self._schemas[channel.type], {_QOS: channel.qos}
        )
        return self._channels[channel]


def is_whole(path: Path) -> bool:
    """Whether its writer got to the end."""
    size = path.stat().st_size
    with path.open("rb") as stream:
        stream.seek(max(size - len(_MAGIC), len(_MAGIC)))
        return stream.read() == _MAGIC


def is_indexed(path: Path) -> bool:
    """Whether it is whole, and ends with a summary of its topics."""
    summary = _summary(path) if is_whole(path) else None
    if not (summary and summary.statistics):
        return False
    counts = summary.statistics.channel_message_counts
    schemas = {channel.schema_id for channel in summary.channels.values()} - {0}
    whole = counts.keys() <= summary.channels.keys() and schemas <= summary.schemas.keys()
    return whole and sum(counts.values()) == summary.statistics.message_count


def is_ours(path: Path) -> bool:
    """Whether its header names us as the writer."""
    with path.open("rb") as stream:
        return _LIBRARY.encode() in stream.read(64)


def scan(path: Path) -> Iterator[Message]:
    """The messages in the order in which they were written, up to where the file is cut."""
    records = require("mcap.records", "reading a bag")
    errors = require("mcap.exceptions", "reading a bag")
    reader = require("mcap.stream_reader", "reading a bag").StreamReader
    schemas: dict[int, Any] = {}
    channels: dict[int, Channel] = {}
    damage = (errors.McapError, require("zstandard", "reading a bag").ZstdError)
    with path.open("rb") as stream, suppress(*damage, struct.error, ValueError):
        for record in reader(stream, validate_crcs=True).records:
            if isinstance(record, records.Message):
                yield Message(channels[record.channel_id], record.log_time, record.data)
            elif isinstance(record, records.Schema):
                schemas[record.id] = record
            elif isinstance(record, records.Channel):
                channels[record.id] = _channel(record, schemas.get(record.schema_id))


class McapIndex:
    """The summary at the end of a whole file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        summary = _summary(path)
        statistics = summary.statistics
        self.start_ns: int = statistics.message_start_time
        self.end_ns: int = statistics.message_end_time
        self._channels = {
            number: _channel(channel, summary.schemas.get(channel.schema_id))
            for number, channel in summary.channels.items()
        }
        self.counts: Counter[Channel] = Counter()
        for number, count in statistics.channel_message_counts.items():
            if count:
                self.counts[self._channels[number]] += count

    def messages(self, topics: Collection[str], start_ns: int, stop_ns: int) -> Iterator[Message]:
        """In order of time."""
        with self.path.open("rb") as stream:
            found = _reader(stream).iter_messages(
                topics, starting_at=start_ns, ending_before=stop_ns
            )
            for _, channel, message in found:
                yield Message(self._channels[channel.id], message.log_time, message.data)


def _reader(stream: BinaryIO) -> Any:
    return require("mcap.reader", "reading a bag").make_reader(stream, validate_crcs=True)


def _summary(path: Path) -> Any:
    with path.open("rb") as stream:
        return _reader(stream).get_summary()


def _channel(record: Any, schema: Any) -> Channel:
    qos = record.metadata.get(_QOS, "")
    if schema is None:
        return Channel(record.topic, "", b"", "", qos)
    return Channel(record.topic, full_type(schema.name), schema.data, schema.encoding, qos)
