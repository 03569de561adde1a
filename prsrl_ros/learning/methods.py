"""Methods by name. Each is a choice of parts for the one loop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from prsrl_ros.errors import unknown
from prsrl_ros.learning import gates
from prsrl_ros.learning.actor import Actor
from prsrl_ros.learning.gates import GateFactory, stateless
from prsrl_ros.learning.guided import GuidedImprover, Latch
from prsrl_ros.learning.policy import Improver
from prsrl_ros.learning.prsrl import NoImprover, PaperImprover
from prsrl_ros.learning.survey.advice import SURVEY_GATES
from prsrl_ros.learning.survey.checks import check_parts
from prsrl_ros.learning.survey.evolution import EvolutionImprover
from prsrl_ros.learning.survey.watching import watched
from prsrl_ros.learning.task import Task
from prsrl_ros.settings import Settings

GATES: dict[str, GateFactory] = {
    "sigmoid": stateless(gates.sigmoid),
    "undisplaced": stateless(gates.undisplaced),
    "step": stateless(gates.step),
    "none": stateless(gates.never),
    **SURVEY_GATES,
}


@dataclass(frozen=True)
class Method:
    improver: Callable[[Settings, Task], Improver[Any]]
    gate: tuple[str, ...]  # unless the user chooses
    guards: Mapping[str, GateFactory] = field(default_factory=dict)  # whatever the user chooses


METHODS: dict[str, Method] = {
    "guided": Method(GuidedImprover, ("sigmoid",), {"latch": Latch}),
    "prsrl": Method(PaperImprover, ("sigmoid",)),
    "pisrl": Method(
        lambda settings, task: PaperImprover(settings, task, settings.clone_episodes),
        ("step",),
        {"cloning": stateless(gates.cloning)},
    ),
    "evolution": Method(EvolutionImprover, ("none",)),
    "teacher": Method(NoImprover, (), {"teacher_only": stateless(gates.always)}),
}


def make_improver(settings: Settings, task: Task) -> Improver[Any]:
    return watched(_method(settings).improver(settings, task), settings, task)


def make_actor(settings: Settings, task: Task) -> Actor:
    method = _method(settings)
    chosen: dict[str, GateFactory] = {"soft_limits": gates.soft_limits}
    if settings.alternate:
        chosen["teachers_turn"] = stateless(gates.teachers_turn)
    chosen |= method.guards
    for name in settings.gate or method.gate:
        if name.lower() not in GATES:
            raise unknown("gate", name, GATES)
        chosen[name.lower()] = GATES[name.lower()]
    check_parts(settings, task, [name.lower() for name in settings.gate or method.gate])
    return Actor(settings, task, chosen)


def _method(settings: Settings) -> Method:
    if settings.method not in METHODS:
        raise unknown("method", settings.method, METHODS)
    return METHODS[settings.method]
