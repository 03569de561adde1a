"""Methods by name. Each is a choice of parts for the one loop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from prsrl_ros.errors import InputError, unknown
from prsrl_ros.learning import gates
from prsrl_ros.learning.actor import Actor
from prsrl_ros.learning.criteria import least_samples, make_criterion
from prsrl_ros.learning.gates import GateFactory, stateless
from prsrl_ros.learning.guided.audition import Auditioner
from prsrl_ros.learning.guided.rule import GuidedImprover
from prsrl_ros.learning.panel.rule import Chooser, Panelled
from prsrl_ros.learning.paper.rule import NoImprover, PaperImprover
from prsrl_ros.learning.policy import Improver, Knowledge
from prsrl_ros.learning.rating.rule import RatedImprover
from prsrl_ros.learning.rating.supervisor import RatedSupervisor
from prsrl_ros.learning.supervisor.standing import Standing, Supervised
from prsrl_ros.learning.supervisor.supervisor import Supervisor
from prsrl_ros.learning.survey.advice import SURVEY_GATES
from prsrl_ros.learning.survey.checks import check_parts
from prsrl_ros.learning.survey.controllability import steered
from prsrl_ros.learning.survey.evolution import EvolutionImprover
from prsrl_ros.learning.survey.watching import rewatched, watched, watched_alike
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
    supervised: bool = False  # even if the user does not ask for it


def _guided(settings: Settings, task: Task) -> Improver[Any]:
    improver = GuidedImprover if settings.rating == "none" else RatedImprover
    return improver(settings, task, make_criterion(settings))


METHODS: dict[str, Method] = {
    "guided": Method(_guided, ("sigmoid",), supervised=True),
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
    method = _method(settings)
    improver = watched(method.improver(settings, task), settings, task)
    if not (method.supervised or settings.supervise or task.teachers > 1):
        return improver
    if settings.rating == "alone" and (settings.transfer or task.teachers > 1):
        raise InputError("transfer and several teachers need the plant's reward: use rating:=added")
    auditioner = partial(Auditioner, task=task, roughness=settings.roughness)
    usual = RatedSupervisor if settings.rating == "alone" else Supervisor
    supervisor = (auditioner if settings.transfer else usual)(
        improver,
        make_criterion(settings),
        fewest=least_samples(settings),
        steps=settings.steps if settings.realtime else None,
        learning=not settings.deploy,
    )
    if task.teachers > 1:
        return Chooser(supervisor, task, learning=not settings.deploy)
    return supervisor


def restored(improver: Improver[Any], saved: Knowledge) -> Knowledge:
    """A checkpoint's knowledge as `improver` needs it, whichever gates and supervisor it had."""
    panel = saved.panel if isinstance(saved, Panelled) else None
    saved = saved if isinstance(saved, Supervised) else Supervised(saved, Standing())
    if isinstance(improver, Chooser):
        return improver.around(_resumed(improver.supervisor, saved), panel)
    if isinstance(improver, Supervisor):
        return _resumed(improver, saved)
    return rewatched(improver, saved.own)


def _resumed(supervisor: Supervisor, saved: Supervised) -> Supervised:
    own, standing = rewatched(supervisor.improver, saved.own), saved.standing
    frozen = {
        name: replace(tested, policy=watched_alike(own, tested.policy))
        for name in ("trial", "deployed")
        if (tested := getattr(standing, name))
    }
    return supervisor.resumed(replace(saved, own=own, standing=replace(standing, **frozen)))


def make_actor(settings: Settings, task: Task) -> Actor:
    method = _method(settings)
    chosen: dict[str, GateFactory] = {"soft_limits": gates.soft_limits}
    if settings.alternate:
        chosen["teachers_turn"] = stateless(gates.teachers_turn)
    chosen |= {"supervisor": stateless(gates.hazard), **method.guards}
    for name in settings.gate or method.gate:
        if name.lower() not in GATES:
            raise unknown("gate", name, GATES)
        chosen[name.lower()] = GATES[name.lower()]
    check_parts(settings, task, [name.lower() for name in settings.gate or method.gate])
    steering = partial(steered, settings.controllability) if settings.controllability else None
    return Actor(settings, task, chosen, steering)


def _method(settings: Settings) -> Method:
    if settings.method not in METHODS:
        raise unknown("method", settings.method, METHODS)
    return METHODS[settings.method]
