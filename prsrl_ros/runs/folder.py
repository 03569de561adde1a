"""A run's folder: where its files are, and how a run gets one."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain, count, takewhile
from pathlib import Path

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.runs.atomic import locked
from prsrl_ros.runs.episode_log import Row, count_failures, read_rows
from prsrl_ros.runs.traces import TRACES_FOLDER
from prsrl_ros.settings import Settings
from prsrl_ros.settings.resolve import SETTINGS_FILE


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

    @classmethod
    def claim(cls, settings: Settings) -> "RunFolder":
        """The folder for a new or resumed run. It is never one that holds another run."""
        try:
            if not (settings.out or settings.resume):
                return cls._fresh(settings.plant)
            folder, earlier = cls.of(settings), cls.named(settings.resume)
            if settings.resume and folder.path.resolve() == earlier.path.resolve():
                return folder
            if folder._holds_a_run():
                raise InputError(
                    f"{folder.path} already holds a run: continue it with resume:={folder.path}, "
                    "or choose another out"
                )
            if settings.resume:
                earlier._copy_to(folder)
            folder.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the run folder: {error}") from error
        return folder

    def _holds_a_run(self) -> bool:
        """A folder is laid out in the order log, checkpoint, settings; one that is not is free."""
        if self.settings.exists() or self.bags():
            return True
        return bool(self.rows()) if self.log.exists() else self.checkpoint.exists()

    def _copy_to(self, copy: "RunFolder") -> None:
        """All but the settings, so that half a copy is never taken for a run."""
        if copy.path.resolve().is_relative_to(self.path.resolve()):
            raise InputError(f"out must not be inside {self.path}, which is copied into it")
        with self.locked():
            shutil.copytree(
                self.path,
                copy.path,
                ignore=lambda parent, _: [SETTINGS_FILE] if Path(parent) == self.path else [],
                copy_function=shutil.copyfile,
                dirs_exist_ok=True,
            )

    @classmethod
    def _fresh(cls, plant: str) -> "RunFolder":
        stem = f"runs/{plant}-{time.strftime('%Y%m%d-%H%M%S')}"
        for attempt in count(1):
            folder = cls.named(stem if attempt == 1 else f"{stem}-{attempt}")
            try:
                folder.path.mkdir(parents=True)
            except FileExistsError:
                continue
            break
        return folder

    @property
    def settings(self) -> Path:
        return self.path / SETTINGS_FILE

    @property
    def log(self) -> Path:
        return self.path / "episodes.csv"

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


def too_many_failures(settings: Settings, rows: Sequence[Row]) -> bool:
    return settings.too_many(count_failures(rows))


def is_finished(settings: Settings, rows: Sequence[Row]) -> bool:
    return settings.is_over(rows[-1].episode if rows else 0, count_failures(rows))
