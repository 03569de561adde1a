"""Adding to a run's bag."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from prsrl_ros.errors import RunError
from prsrl_ros.runs.atomic import locked
from prsrl_ros.runs.bags import folder
from prsrl_ros.runs.bags.layout import DESCRIPTION, Channel
from prsrl_ros.runs.bags.mcap_file import McapWriter

# A repair or a resume rewrites a whole file, so none grows large.
_FILE_MESSAGES = 200_000
_FILE_BYTES = 500_000_000


class BagWriter:
    """Holds the bag's lock until it is closed. Until then the bag has no metadata.yaml."""

    def __init__(self, bag: Path, prefix: str, saved_episode: int) -> None:
        self._bag = bag
        self._lock = ExitStack()
        self._description_topic = prefix + DESCRIPTION
        self._description: tuple[Channel, bytes] | None = None
        with self._writing():
            bag.mkdir(exist_ok=True)
            self._lock.enter_context(locked(bag))
            folder.repair(bag)
            folder.set_aside(bag, prefix, saved_episode)
            (bag / folder.METADATA_FILE).unlink(missing_ok=True)
            self._open_file()

    def ready(self, channel: Channel) -> bool:
        """Whether messages on `channel` would be kept, as they always are."""
        return True

    def write(self, channel: Channel, time_ns: int, data: bytes) -> None:
        if channel.topic == self._description_topic:
            self._description = (channel, data)
        try:
            self._file.write(channel, time_ns, data)
        except OSError as error:
            raise self._failed(error) from error

    def flush(self) -> bool:
        """Put everything so far out of the reach of SIGKILL, and say that it is."""
        with self._writing():
            self._file.flush()
            if self._file.count >= _FILE_MESSAGES or self._stream.tell() >= _FILE_BYTES:
                self._close_file()
                self._open_file()
        return True

    def close(self) -> None:
        with self._lock, self._writing():
            if not self._stream.closed:
                self._close_file()
                folder.write_metadata(self._bag)

    def _open_file(self) -> None:
        last = max(map(folder.number, folder.files(self._bag)), default=-1)
        self._stream = (self._bag / f"{self._bag.name}_{last + 1}.mcap").open("xb")
        self._file = McapWriter(self._stream)
        if self._description:  # so that each file can be used without the others
            channel, data = self._description
            self._file.write(channel, time.time_ns(), data)
            self._file.flush()

    def _close_file(self) -> None:
        self._file.finish()
        self._stream.flush()
        os.fsync(self._stream.fileno())
        self._stream.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._failed(error) from error

    def _failed(self, error: OSError) -> RunError:
        """Leave the file cut: an index after a torn chunk would make it look whole."""
        with suppress(OSError, AttributeError):
            self._stream.close()
        return RunError(f"cannot write {self._bag}: {error.strerror}")
