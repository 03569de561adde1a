"""What a saved run fixes for those that follow it, and the copy it keeps of the user's code."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.settings import Settings
from prsrl_ros.settings.schema import as_text

_FIXED = ("plant", "method", "scales", "recordings")
# With one of these changed, a checkpoint's returns, values or models would mean something else.
_FIXED_ON_RESUME = ("steps", "wind", "history", "gamma", "deploy", "alternate")
_CODE = ("teacher", "failure")


def check_unchanged(folder: str, saved: Mapping[str, Any], settings: Settings) -> None:
    for name in _FIXED + (_FIXED_ON_RESUME if settings.resume else ()):
        if name in saved and saved[name] != getattr(settings, name):
            before, now = (
                as_text(name, x) or "unset" for x in (saved[name], getattr(settings, name))
            )
            raise InputError(f"{folder} was made with {name} {before}, not {now}")


def keep_code(settings: Settings, folder: Path) -> None:
    """Copy each FILE.py that the settings name into the run folder."""
    for name in _CODE:
        file, copy = _file_and_copy(name, getattr(settings, name), folder)
        if file.suffix == ".py" and file.is_file():
            try:
                copy.parent.mkdir(parents=True, exist_ok=True)
                with suppress(shutil.SameFileError):
                    shutil.copyfile(file, copy)
            except OSError as error:
                raise RunError(f"cannot write {copy}: {error.strerror}") from error


def kept_code(saved: Mapping[str, Any], folder: Path) -> dict[str, str]:
    """References to the run's own copies, for the files that are no longer where they were."""
    references = {}
    for name in _CODE:
        file, copy = _file_and_copy(name, saved.get(name, ""), folder)
        if copy.is_file() and not file.is_file():
            references[name] = f"{copy.absolute()}:{saved[name].rpartition(':')[2]}"
    return references


def _file_and_copy(name: str, reference: str, folder: Path) -> tuple[Path, Path]:
    file = Path(reference.rpartition(":")[0])
    return file, folder / name / file.name
