"""The user's code and a run folder: the copy that it keeps, and what it may have us run."""

import os
import sys
from collections.abc import Mapping
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from prsrl_ros.errors import InputError
from prsrl_ros.settings import Settings

CODE = ("teacher", "other_teachers", "failure", "env", "rater")
"""The settings that can name a file or a module."""


def code_copies(settings: Settings, folder: Path) -> dict[Path, Path]:
    """Where in the run folder each FILE.py that the settings name is kept."""
    files = {
        copy: Path(reference.rpartition(":")[0])
        for name in CODE
        for copy, reference in _references(name, getattr(settings, name), folder)
    }
    return {copy: file for copy, file in files.items() if file.suffix == ".py" and file.is_file()}


def check_inherited_code(name: str, saved: Mapping[str, Any], folder: Path) -> None:
    """A folder may be anyone's, so all that it can name is code that the user had already."""
    foreign, usable = [], []
    for copy, reference in _references(name, saved.get(name, ""), folder):
        place, _, attribute = reference.rpartition(":")
        if not _is_users_code(reference, folder, saved.get("out", "")):
            foreign.append(place)
        is_gone = place.endswith(".py") and copy.is_file() and not Path(place).is_file()
        usable.append(f"{copy}:{attribute}" if is_gone else reference)
    if foreign:
        raise InputError(
            f"{folder} names the code {', '.join(foreign)}, which is not run unasked, as a run "
            "folder may be someone else's. "
            f"If you trust it, name it yourself: {name}:={','.join(usable)}"
        )


def _references(name: str, value: str | tuple[str, ...], folder: Path) -> list[tuple[Path, str]]:
    """Each with the place for a copy of its file. Those of a list may share a name."""
    marked = {"": value} if isinstance(value, str) else {f"{i}_": x for i, x in enumerate(value, 1)}
    return [
        (folder / name / f"{mark}{Path(reference.rpartition(':')[0]).name}", reference)
        for mark, reference in marked.items()
    ]


def _is_users_code(reference: str, folder: Path, made_in: str) -> bool:
    """Or no code at all."""
    place = reference.rpartition(":")[0]
    if not place or reference.partition(":")[0].lower() in ("service", "topic"):
        return True
    if place.endswith(".py"):
        file = Path(place)
        return file.is_absolute() and file.is_file() and _is_users_own(file, folder)
    return _is_users_module(place.partition(".")[0], folder, made_in)


def _is_users_module(top: str, folder: Path, made_in: str) -> bool:
    """An installed one. That in the working directory counts if the run was made where it is."""
    if not top.isidentifier() or top in sys.stdlib_module_names or top == "__main__":
        return False
    spec: ModuleSpec | None = find_spec(top)
    if spec is None and Path(made_in) == folder.absolute():
        spec = PathFinder.find_spec(top, [str(Path.cwd())])
    if spec is None:
        return False
    places = spec.submodule_search_locations or [spec.origin or ""]
    return all(_is_apart(Path(place), folder) for place in places)


def _is_users_own(file: Path, folder: Path) -> bool:
    relayed = os.path.normpath(file).lstrip("/").startswith(("proc/", "dev/fd/"))
    return not relayed and _is_apart(file, folder) and file.stat().st_uid in (0, os.geteuid())


def _is_apart(code: Path, folder: Path) -> bool:
    code, folder = code.resolve(), folder.resolve()
    return not (code.is_relative_to(folder) or folder.is_relative_to(code))
