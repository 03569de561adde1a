"""Improve on an existing controller, live, with that controller as the safety net."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prsrl_ros.api import Learner
    from prsrl_ros.saved_policy import load

__all__ = ["Learner", "load"]
_HOMES = {"Learner": "api", "load": "saved_policy", "plants": "plants"}


def __getattr__(name: str) -> object:
    """Import at first use, so that commands and nodes start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    module = importlib.import_module(f"{__name__}.{_HOMES[name]}")
    return getattr(module, name, module)
