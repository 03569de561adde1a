"""Reading any bag, MCAP or SQLite, whole or cut, through the rosbags library."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from prsrl_ros.errors import InputError, RunError, require
from prsrl_ros.runs.atomic import locked
from prsrl_ros.runs.bags import folder
from prsrl_ros.runs.bags.mcap_file import is_ours, is_whole, scan

_SUFFIXES = (".mcap", ".db3")
_PURPOSE = "reading a bag"


class Bag:
    def __init__(self, path: Path, reader: Any) -> None:
        self.path = path
        self._reader = reader
        self.types: dict[str, str] = {c.topic: c.msgtype for c in reader.connections if c.msgcount}
        """The type of each topic that has messages."""

    @property
    def duration_sec(self) -> float:
        return float(self._reader.duration / 1e9)

    def count(self, topic: str) -> int:
        return sum(c.msgcount for c in self._reader.connections if c.topic == topic)

    def messages(
        self,
        topics: Iterable[str],
        start_ns: int | None = None,
        stop_ns: int | None = None,
        wanted: Callable[[bytes], bool] = bool,
    ) -> Iterator[tuple[str, int, Any]]:
        """Topic, time and decoded message, in order of time, if the bytes are `wanted`."""
        names = set(topics)
        connections = [c for c in self._reader.connections if c.topic in names]
        if not connections:  # to rosbags, none means all
            return
        for connection, time_ns, data in self._reader.messages(connections, start_ns, stop_ns):
            if wanted(data):
                yield connection.topic, time_ns, self._decode(data, connection.msgtype)

    def _decode(self, data: bytes, kind: str) -> Any:
        """Unlike `deserialize`, this allows the spare bytes that rclpy leaves after a message."""
        store = self._reader.typestore
        definition = store.get_msgdef(kind)
        decode = definition.deserialize_cdr_le if data[1] else definition.deserialize_cdr_be
        return decode(data[4:], 0, definition.cls, store)[0]


def is_bag(path: Path) -> bool:
    return bool(_storage(path)) or (path / folder.METADATA_FILE).is_file()


def repair_if_ours(path: Path) -> None:
    """Repair a cut bag in place, unless it is someone else's, in use, or cannot be written."""
    if any(map(is_ours, folder.files(path))):
        with suppress(InputError, RunError, OSError), locked(path):
            folder.repair(path)


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """A bag's folder, or one of its files. Damage met while reading it is an `InputError`."""
    highlevel, typesys = (require(f"rosbags.{part}", _PURPOSE) for part in ("highlevel", "typesys"))
    require("mcap", _PURPOSE)
    try:
        repair_if_ours(path)
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="prsrl-")))
            files = [_mended(file, scratch) for file in _storage(path)]
            listed = (path / folder.METADATA_FILE).is_file() and files == _storage(path)
            # Before Iron, SQLite bags held no definitions: those of the standard types stand in.
            standard = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
            reader = highlevel.AnyReader([path] if listed else files, default_typestore=standard)
            yield Bag(path, stack.enter_context(reader))
    except (InputError, RunError):
        raise
    except Exception as error:  # each storage and codec has errors of its own
        raise InputError(f"cannot read the bag {path}: {error!r}") from error


def _storage(path: Path) -> list[Path]:
    candidates = path.iterdir() if path.is_dir() else [path]
    return sorted(
        (f for f in candidates if f.suffix in _SUFFIXES and f.is_file()), key=folder.number
    )


def _mended(file: Path, scratch: Path) -> Path:
    """`file`, or if it is cut a copy of what it holds."""
    if file.suffix != ".mcap" or is_whole(file):
        return file
    folder.rewrite(scratch / file.name, scan(file))
    return scratch / file.name
