"""A run's folder: where its files are."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain, count, takewhile
from pathlib import Path

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.runs.atomic import locked
from prsrl_ros.runs.episode_log import COLUMNS, Row, count_failures, read_rows
from prsrl_ros.runs.journal import EVENTS_FILE
from prsrl_ros.runs.traces import TRACES_FOLDER
from prsrl_ros.settings import Settings
from prsrl_ros.settings.resolve import SETTINGS_FILE

_LOG_HEADING = ",".join(COLUMNS[:4]).encode()


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def named(cls, name: str | Path) -> "RunFolder":
        return cls(Path(name).expanduser().absolute())

    @classmethod
    def of(cls, settings: Settings) -> "RunFolder":
        """The folder of a node, which must be the same for all the nodes of a run."""
        if not (settings.out or settings.resume):
            raise InputError("a node that is started by hand needs the run folder: -p out:=DIR")
        return cls.named(settings.out or settings.resume)

    @property
    def settings(self) -> Path:
        return self.path / SETTINGS_FILE

    @property
    def log(self) -> Path:
        return self.path / "episodes.csv"

    @property
    def events(self) -> Path:
        return self.path / EVENTS_FILE

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.npz"

    @property
    def bag(self) -> Path:
        return self.path / "bag"

    @property
    def traces(self) -> Path:
        return self.path / TRACES_FOLDER

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    def bags(self) -> list[Path]:
        """Oldest first. There are several only if `ros2 bag record` recorded a resumed run."""
        return list(takewhile(Path.exists, self._bag_names()))

    def next_bag(self) -> Path:
        return next(path for path in self._bag_names() if not path.exists())

    def _bag_names(self) -> Iterator[Path]:
        return chain([self.bag], (self.path / f"bag_{number}" for number in count(2)))

    def rows(self) -> list[Row]:
        return read_rows(self.log) if self.log.exists() else []

    def has_empty_log(self) -> bool:
        """Whether the log is one of ours from before the first episode."""
        if not self.log.is_file():
            return False
        with self.log.open("rb") as stream:
            return stream.readline(1000).startswith(_LOG_HEADING) and not stream.read(1)

    def snapshot(self) -> "RunFolder":
        """Keep the run as it stands after its last episode, in a run folder below `saved/`."""
        rows = self.rows()
        copy = RunFolder(self.path / "saved" / f"episode-{rows[-1].episode if rows else 0}")
        try:
            copy.path.mkdir(parents=True, exist_ok=True)
            for file in (self.log, self.checkpoint, self.settings):
                shutil.copy(file, copy.path)
        except OSError as error:
            raise RunError(f"cannot write {copy.path}: {error.strerror}") from error
        return copy

    def locked(self) -> AbstractContextManager[None]:
        """Keep other runs out of the folder."""
        return locked(self.path)

    def is_in_use(self) -> bool:
        try:
            with self.locked():
                return False
        except InputError:
            return True


def too_many_failures(settings: Settings, rows: Sequence[Row]) -> bool:
    return settings.too_many(count_failures(rows))


def is_finished(settings: Settings, rows: Sequence[Row]) -> bool:
    return settings.is_over(rows[-1].episode if rows else 0, count_failures(rows))
