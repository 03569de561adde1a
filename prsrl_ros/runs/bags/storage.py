"""The files of any bag, MCAP or SQLite, as topics and serialised messages.

Nothing about a topic is interpreted until it is asked for, so those that are not never matter.
"""

import shutil
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Protocol

import yaml

from prsrl_ros.errors import InputError, require
from prsrl_ros.runs.bags import folder
from prsrl_ros.runs.bags.layout import Channel, Message, full_type
from prsrl_ros.runs.bags.mcap_file import McapIndex, is_indexed, scan

_SUFFIXES = (".mcap", ".db3")
_COMPRESSED = ".zstd"


class Storage(Protocol):
    start_ns: int
    end_ns: int

    @property
    def counts(self) -> Mapping[Channel, int]:
        """Of the topics that have messages."""

    def messages(self, topics: Collection[str], start_ns: int, stop_ns: int) -> Iterator[Message]:
        """In order of time."""


def storage_files(path: Path) -> list[Path]:
    """Those in a folder, or the file itself. One that was unpacked stands for its original."""
    candidates = sorted(path.iterdir(), reverse=True) if path.is_dir() else [path]
    files = {_unpacked(f): f for f in candidates if _unpacked(f).suffix in _SUFFIXES}
    return [files[name] for name in sorted(files, key=folder.number) if files[name].is_file()]


def listed_files(bag: Path) -> list[Path]:
    """The files that a folder's metadata names, if it has any that can be read."""
    names = []
    with suppress(OSError, yaml.YAMLError, LookupError, TypeError):
        metadata = yaml.safe_load((bag / folder.METADATA_FILE).read_bytes())
        names = [
            Path(n).name for n in metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        ]
    present = {_unpacked(file).name: file for file in storage_files(bag)}
    for name in names:
        if _unpacked(Path(name)).name not in present:
            raise InputError(
                f"{bag} lacks {name}, which its {folder.METADATA_FILE} lists: to do without it, "
                "give the other files by name"
            )
    return [present[_unpacked(Path(name)).name] for name in names]


def open_storage(file: Path, scratch: Path) -> Storage:
    """A file that is compressed or cut is read from a copy in `scratch`."""
    if file.suffix == _COMPRESSED:
        packed, file = file, scratch / file.stem
        with packed.open("rb") as source, file.open("wb") as target:
            require("zstandard", "reading a bag").ZstdDecompressor().copy_stream(source, target)
    if file.suffix == ".db3":
        return _Sqlite(file, scratch)
    if not is_indexed(file):
        cut, file = file, scratch / f"mended-{file.name}"
        folder.rewrite(file, scan(cut))
    return McapIndex(file)


def _unpacked(file: Path) -> Path:
    return file.with_suffix("") if file.suffix == _COMPRESSED else file


class _Sqlite:
    def __init__(self, file: Path, scratch: Path) -> None:
        self._address = f"{file.absolute().as_uri()}?immutable=1"
        journal = file.with_name(f"{file.name}-wal")
        if journal.is_file() and journal.stat().st_size:  # a killed recorder's last messages
            for part in (file, journal):
                shutil.copyfile(part, scratch / part.name)
            self._address = (scratch / file.name).as_uri()
        with self._connected() as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            query = "SELECT topic_type, CAST(encoded_message_definition AS BLOB), encoding"
            rows = (
                database.execute(f"{query} FROM message_definitions")
                if "message_definitions" in tables  # since Iron
                else ()
            )
            definitions = {kind: definition for kind, *definition in rows}
            self._channels = {
                number: Channel(topic, full_type(kind), *definitions.get(kind, (b"", "")))
                for number, topic, kind in database.execute("SELECT id, name, type FROM topics")
            }
            query = "SELECT topic_id, count(*), min(timestamp), max(timestamp) FROM messages"
            extents = database.execute(f"{query} GROUP BY topic_id").fetchall()
        self.counts: dict[Channel, int] = {}
        for number, count, *_ in extents:
            if channel := self._channels.get(number):
                self.counts[channel] = self.counts.get(channel, 0) + count
        self.start_ns: int = min((start for _, _, start, _ in extents), default=0)
        self.end_ns: int = max((end for *_, end in extents), default=0)

    def messages(self, topics: Collection[str], start_ns: int, stop_ns: int) -> Iterator[Message]:
        numbers = [number for number, channel in self._channels.items() if channel.topic in topics]
        query = (
            "SELECT topic_id, timestamp, data FROM messages WHERE timestamp >= ? AND timestamp < ? "
            f"AND topic_id IN ({', '.join('?' * len(numbers))}) ORDER BY timestamp, id"
        )
        with self._connected() as database:
            for number, time_ns, data in database.execute(query, (start_ns, stop_ns, *numbers)):
                yield Message(self._channels[number], time_ns, data)

    def _connected(self) -> "closing[sqlite3.Connection]":
        return closing(sqlite3.connect(self._address, uri=True))
