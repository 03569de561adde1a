"""Reading any bag: MCAP or SQLite, whole, compressed or cut, from its folder or one file."""

import heapq
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from prsrl_ros.errors import InputError, RunError, require
from prsrl_ros.runs.atomic import locked
from prsrl_ros.runs.bags import folder
from prsrl_ros.runs.bags.decoding import decoded, unpacked
from prsrl_ros.runs.bags.layout import Message
from prsrl_ros.runs.bags.mcap_file import is_ours
from prsrl_ros.runs.bags.storage import Storage, listed_files, open_storage, storage_files

_END_OF_TIME_NS = 2**63 - 1


class Bag:
    def __init__(self, path: Path, files: Sequence[Storage], *, in_order: bool) -> None:
        self.path = path
        self._files = [file for file in files if file.counts]
        self._in_order = in_order  # whether each file follows the last
        self.types: dict[str, str] = {c.topic: c.type for file in files for c in file.counts}
        """The type of each topic that has messages."""
        self._counts: Counter[str] = Counter()
        for file in files:
            for channel, count in file.counts.items():
                self._counts[channel.topic] += count

    @property
    def duration_sec(self) -> float:
        start_ns = min((file.start_ns for file in self._files), default=0)
        return (max((file.end_ns for file in self._files), default=0) - start_ns) / 1e9

    def count(self, topic: str) -> int:
        return self._counts[topic]

    def serialised(
        self, topics: Iterable[str], start_ns: int = 0, stop_ns: int = _END_OF_TIME_NS
    ) -> Iterator[Message]:
        """In order of time."""
        names = set(topics)
        streams = [
            file.messages(names, start_ns, stop_ns)
            for file in self._files
            if any(channel.topic in names for channel in file.counts)
        ]
        merged = chain(*streams) if self._in_order else heapq.merge(*streams, key=lambda m: m[1])
        return (Message(channel, time_ns, unpacked(data)) for channel, time_ns, data in merged)

    def messages(
        self,
        topics: Iterable[str],
        start_ns: int = 0,
        stop_ns: int = _END_OF_TIME_NS,
        wanted: Callable[[bytes], bool] = bool,
    ) -> Iterator[tuple[str, int, Any]]:
        """Topic, time and decoded message, in order of time, if the bytes are `wanted`."""
        for channel, time_ns, data in self.serialised(topics, start_ns, stop_ns):
            if wanted(data):
                try:
                    message = decoded(channel, data)
                except Exception as error:  # a definition and a message can be wrong in many ways
                    cause = error if isinstance(error, InputError) else f"{error!r:.300}"
                    raise InputError(
                        f"cannot read {channel.topic} in {self.path} as {channel.type}: {cause}"
                    ) from error
                yield channel.topic, time_ns, message


def is_bag(path: Path) -> bool:
    return bool(storage_files(path)) or (path / folder.METADATA_FILE).is_file()


def repair_if_ours(path: Path) -> None:
    """Repair a cut bag in place, unless it is someone else's, in use, or cannot be written."""
    files = [file for file in folder.files(path) if file.stat().st_size]
    if files and all(map(is_ours, files)):
        with suppress(InputError, RunError, OSError), locked(path):
            folder.repair(path)


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """A bag's folder, or one of its files. Damage met while reading it is an `InputError`."""
    for package in ("rosbags", "mcap"):
        require(package, "reading a bag")
    try:
        repair_if_ours(path)
        with tempfile.TemporaryDirectory(prefix="prsrl-") as scratch:
            listed = listed_files(path)
            files = [open_storage(file, Path(scratch)) for file in listed or storage_files(path)]
            yield Bag(path, files, in_order=bool(listed))
    except (InputError, RunError):
        raise
    except Exception as error:  # each storage and codec has errors of its own
        raise InputError(f"cannot read the bag {path}: {error!r}") from error
