"""The two kinds of error that users see as a message instead of a traceback."""

import difflib
import importlib
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType


class InputError(ValueError):
    """A setting, file or value from the user is wrong. The message names the cause."""

    status = 2


class RunError(RuntimeError):
    """A run cannot go on, for instance because the teacher raised."""

    status = 1


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    names = list(known)
    nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.0)
    hint = f"; did you mean '{nearest[0]}'?" if nearest else ""
    choices = f" (choices: {', '.join(names)})" if 1 < len(names) <= 16 else ""
    return InputError(f"unknown {kind} '{name}'{hint}{choices}")


def require(module: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise InputError(f"{purpose} needs the '{package}' package: {pip(package)}") from error


def pip(package: str) -> str:
    """The command that installs a package for this Python, which may be the system's own."""
    is_managed = Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists()
    options = " --user --break-system-packages" * (is_managed and sys.prefix == sys.base_prefix)
    return f"{sys.executable} -m pip install{options} {package}"
