"""Choices of parts that are refused before anything starts."""

from collections.abc import Collection

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.criteria import make_criterion
from prsrl_ros.learning.task import Task
from prsrl_ros.settings import Settings

# These give the teacher every state that is new. lookahead does not: it trusts its model there.
_HEEDFUL_GATES = {"sigmoid", "undisplaced", "step", "confidence", "blend", "fatal"}


def check_parts(settings: Settings, task: Task, gates: Collection[str]) -> None:
    """Refuse what would be unsafe, or silently have no effect. `gates` are the chosen names."""
    make_criterion(settings)
    if settings.plant == "hardware" and gates and _HEEDFUL_GATES.isdisjoint(gates):
        names = ",".join(gates)
        raise InputError(
            f"gate {names} ignores the risk of unknown states; on hardware add one that heeds it: "
            f"gate:={names},sigmoid"
        )
    if "lookahead" in gates and np.isinf([task.soft_limits.low, task.soft_limits.high]).all():
        raise InputError("gate lookahead needs a limit to keep within: give soft_low or soft_high")
    if settings.deploy:
        return
    if settings.criterion != "expected" and settings.method in ("prsrl", "pisrl"):
        raise InputError(
            f"method {settings.method} judges one episode at a time, so it cannot learn by "
            f"criterion {settings.criterion}: use guided or evolution, or give it to prsrl evaluate"
        )
    if settings.controllability and settings.method == "evolution":
        raise InputError("controllability steers the action noise, and evolution adds none")
