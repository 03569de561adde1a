"""Loads the function or class that a setting names."""

import importlib
import runpy
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from prsrl_ros.errors import InputError, unknown


def import_module(name: str) -> ModuleType:
    """An installed module, or else one in the working directory."""
    if not find_spec(name.partition(".")[0]) and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    return importlib.import_module(name)


def load_callable(setting: str, reference: str) -> Callable[..., Any]:
    """The callable at `FILE.py:NAME` or `MODULE:NAME`."""
    place, _, name = reference.rpartition(":")
    if not place or not name.isidentifier():
        raise InputError(f"{setting} '{reference}' must be FILE.py:NAME or MODULE:NAME")
    try:
        if place.endswith(".py"):
            sys.path.append(str(Path(place).parent))
            names = runpy.run_path(place)
        else:
            names = vars(import_module(place))
    except Exception as error:
        raise InputError(f"cannot load {setting} {place}: {error!r}") from error
    callables: dict[str, Callable[..., Any]] = {k: v for k, v in names.items() if callable(v)}
    if name not in callables:
        raise unknown(f"function or class in {place}", name, callables)
    return callables[name]
