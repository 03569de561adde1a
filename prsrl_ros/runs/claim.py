"""How a run gets a folder without harm to what is there, and gives it back if it is refused."""

import filecmp
import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path

from prsrl_ros.errors import InputError
from prsrl_ros.runs.atomic import replacing
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.runs.journal import check_events
from prsrl_ros.settings import Settings
from prsrl_ros.settings.kept_code import CODE, code_copies


class Claim:
    """The folder for a new or resumed run. It is never one that holds another run."""

    def __init__(self, settings: Settings) -> None:
        self._earlier = RunFolder.named(settings.resume) if settings.resume else None
        self._made: list[Path] = []  # folders, innermost first
        self._found: set[Path] = set()  # what was in the folder
        self._old_settings: bytes | None = None
        try:
            if settings.out or settings.resume:
                self.folder = RunFolder.of(settings)
                self._take(settings)
            else:
                self._make_fresh(settings.plant)
        except OSError as error:
            self._remove_folders()
            raise InputError(f"cannot make the run folder: {error}") from error

    def withdraw(self) -> None:
        """Leave things as they were, for a run that was refused before its first episode."""
        folder = self.folder
        with suppress(OSError):
            if self._old_settings is not None:
                with replacing(folder.settings) as stream:
                    stream.write(self._old_settings)
                return
            for path in self._ours() - self._found:
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        self._remove_folders()

    def _take(self, settings: Settings) -> None:
        folder, earlier = self.folder, self._earlier
        if earlier:
            check_events(earlier.events)
        if earlier and folder.path.resolve() == earlier.path.resolve():
            if not os.access(folder.path, os.W_OK):
                raise InputError(f"{folder.path} is read-only: go on in a copy, with out:=DIR")
            self._old_settings = folder.settings.read_bytes()
            return
        if earlier and folder.path.resolve().is_relative_to(earlier.path.resolve()):
            raise InputError(f"out must not be inside {earlier.path}, which is copied into it")
        self._check_free(settings)
        self._make(folder.path, exist_ok=True)
        self._found = set(folder.path.iterdir())
        if earlier:
            with earlier.locked():
                self._copy(earlier)

    def _check_free(self, settings: Settings) -> None:
        """A folder is laid out in the order log, checkpoint, settings, and is free until then."""
        folder = self.folder
        if folder.settings.exists() and folder.checkpoint.exists():
            raise InputError(
                f"{folder.path} already holds a run: continue it with resume:={folder.path}, "
                "or choose another out"
            )
        begun = [folder.log, folder.checkpoint, folder.events] if folder.has_empty_log() else []
        copies = code_copies(settings, folder.path)
        needed = self._ours() - {folder.path / name for name in CODE} - {folder.report, *begun}
        taken = [path for path in sorted(needed) if os.path.lexists(path)]
        taken += [c for c, f in copies.items() if c.exists() and not filecmp.cmp(c, f, False)]
        if taken:
            raise InputError(f"a run would replace {taken[0]}: move that, or choose another out")
        check_events(folder.events)
        if folder.report.exists():
            from prsrl_ros.runs.report import check_replaceable  # with all that makes a report

            check_replaceable(folder.report)

    def _ours(self) -> set[Path]:
        """All that the run may put straight into its folder."""
        folder = self.folder
        paths = {folder.settings, folder.log, folder.checkpoint, folder.report, folder.traces}
        copied = [path.name for path in self._earlier.path.iterdir()] if self._earlier else []
        paths |= {folder.events, folder.bag}
        return paths | {folder.path / name for name in (*CODE, *copied)}

    def _copy(self, earlier: RunFolder) -> None:
        """Without the modes, which may be read-only, or the settings, which make it a run."""
        try:
            for source in _below(earlier.path):
                copy = self.folder.path / source.relative_to(earlier.path)
                if source.is_dir():
                    copy.mkdir(exist_ok=True)
                elif source != earlier.settings and source.is_file() and not copy.exists():
                    shutil.copyfile(source, copy)
        except OSError:
            self.withdraw()
            raise

    def _make_fresh(self, plant: str) -> None:
        stem = f"runs/{plant}-{time.strftime('%Y%m%d-%H%M%S')}"
        for attempt in count(1):
            self.folder = RunFolder.named(stem if attempt == 1 else f"{stem}-{attempt}")
            try:
                self._make(self.folder.path, exist_ok=False)
                return
            except FileExistsError:
                if not self.folder.path.exists():  # runs is a file
                    raise

    def _make(self, path: Path, *, exist_ok: bool) -> None:
        self._made = list(takewhile(lambda place: not place.exists(), (path, *path.parents)))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.mkdir(exist_ok=exist_ok)

    def _remove_folders(self) -> None:
        with suppress(OSError):
            for path in self._made:
                path.rmdir()


def _below(folder: Path) -> Iterable[Path]:
    """Each folder comes before what it holds."""
    for parent, folders, files in os.walk(folder, followlinks=True):
        yield from (Path(parent, name) for name in folders + files)
