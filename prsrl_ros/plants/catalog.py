"""From settings to a plant, a teacher, and what the learner may know of them."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from prsrl_ros.errors import InputError, unknown
from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.task import Box, Task
from prsrl_ros.plants import Business, GymPlant, Helicopter, business_teacher, helicopter_teacher
from prsrl_ros.plants.contract import Plant, TeacherSource
from prsrl_ros.plants.gym_plant import FAILURE_RULES
from prsrl_ros.plants.helicopter.teacher import poor_teacher, very_poor_teacher
from prsrl_ros.plants.teachers import Teachers
from prsrl_ros.plants.user_code import load_callable
from prsrl_ros.robot import RobotConfig
from prsrl_ros.robot.rulebook import read_rulebook
from prsrl_ros.settings import Settings
from prsrl_ros.spec import Spec

PLANT_SPEC = "PRSRL_PLANT_SPEC"
"""Set by the launchers, to the spec as JSON."""

_OWN_TEACHERS: dict[str, dict[str, TeacherSource]] = {
    "baseline": {"helicopter": helicopter_teacher, "business": business_teacher},
    "poor": {"helicopter": poor_teacher},
    "very_poor": {"helicopter": very_poor_teacher},
}
_OTHER_TEACHERS = ("service", "topic", "FILE.py:NAME", "MODULE:NAME")
_MAX_ENTRIES = 256
_MAX_TEACHERS = 8


@dataclass(frozen=True)
class Problem:
    """One run's settings, with the plant that they are for."""

    settings: Settings
    spec: Spec
    task: Task
    plant_factory: Callable[[Settings], Plant]
    teacher_sources: tuple[TeacherSource, ...] = ()  # in the place of those that settings name
    robot: RobotConfig | None = None  # on hardware

    @property
    def sources(self) -> dict[str, object]:
        """Where each field is read from, beyond what the spec says."""
        settings, sources = self.settings, dict[str, object]()
        if settings.rating != "none":
            sources["rating"] = settings.rating
        if settings.rating == "added":
            sources["rating_weight"] = settings.rating_weight
        if self.robot:
            return sources | self.robot.signature
        return sources | ({"env": settings.env} if settings.env else {})

    def changed(self, **values: object) -> "Problem":
        return replace(self, settings=self.settings.changed(**values))

    def make_plant(self) -> Plant:
        return self.plant_factory(self.settings)

    def make_teacher(self) -> Teachers:
        settings = self.settings
        sources = self.teacher_sources or [
            _named_teacher(settings.changed(teacher=name))
            for name in (settings.teacher, *settings.other_teachers)
        ]
        return Teachers(sources, self.spec, self.task)


def make_problem(
    settings: Settings,
    plant_factory: Callable[[Settings], Plant] | None = None,
    teacher: TeacherSource | Sequence[TeacherSource] | None = None,
) -> Problem:
    """The problem that `settings` name, or the one of the caller's own plant and teacher."""
    if settings.plant == "hardware" and plant_factory is None:
        return _hardware_problem(settings)
    spec = plant_factory(settings).spec if plant_factory else _named_spec(settings)
    task = make_task(settings, spec)
    if teacher is None:
        return Problem(settings, spec, task, plant_factory or _named_plant)
    if settings.other_teachers:
        raise InputError(
            "give several teachers as a list in the place of one, not as other_teachers"
        )
    sources = tuple(teacher) if isinstance(teacher, list | tuple) else (teacher,)
    task = replace(task, teachers=_counted(sources))
    return Problem(settings, spec, task, plant_factory or _named_plant, sources)


def _counted(teachers: Sequence[object]) -> int:
    if not 1 <= len(teachers) <= _MAX_TEACHERS:
        raise InputError(f"there can be 1 to {_MAX_TEACHERS} teachers, not {len(teachers)}")
    return len(teachers)


def _named_count(settings: Settings) -> int:
    kinds = {settings.changed(teacher=name).teacher_kind for name in settings.other_teachers}
    allowed = "topic" if settings.teacher_kind == "topic" and settings.robot else "code"
    if kinds and kinds | {settings.teacher_kind} != {allowed}:
        raise InputError(
            "teacher and other_teachers must be all code, or on hardware all topics (topic:NAME)"
        )
    return _counted([settings.teacher, *settings.other_teachers])


def _named_spec(settings: Settings) -> Spec:
    """Many environments can be open only once at a time, so a launcher tells its nodes this."""
    if settings.plant == "gym" and (told := os.environ.get(PLANT_SPEC)):
        return Spec.from_plain(json.loads(told))
    plant = _named_plant(settings)
    if isinstance(plant, GymPlant):
        plant.close()
    return plant.spec


def _hardware_problem(settings: Settings) -> Problem:
    if not settings.robot:
        raise InputError("hardware needs config:=FILE with a 'robot' section")
    robot = RobotConfig.parse(settings.robot, needs_reward=settings.rating != "alone")
    for name in ("limits_low", "limits_high", "soft_low", "soft_high", "stop_command", "rate_hz"):
        if getattr(settings, name):
            raise InputError(f"on hardware, {name} belongs in the config's 'robot' section")
    scales = {"scales": settings.scales} if settings.scales else {}
    task = make_task(settings.changed(**robot.task_settings | scales), robot.spec)
    task = replace(task, reward=robot.reward if robot.reward.is_stated else None)
    task = replace(task, max_correction=np.array([e.max_correction for e in robot.action]))
    return Problem(settings, robot.spec, task, _named_plant, robot=robot)


def make_task(settings: Settings, spec: Spec) -> Task:
    size = len(spec.state_names)
    if max(size, len(spec.action_names)) > _MAX_ENTRIES:
        raise InputError(f"states and actions can have at most {_MAX_ENTRIES} entries each")

    def vector(name: str, default: Array) -> Array:
        values = getattr(settings, name)
        if values and len(values) != size:
            entries = ", ".join(spec.state_names)
            raise InputError(f"{name} has {len(values)} entries, the state {size}: {entries}")
        return np.array(values) if values else default

    far = np.full(size, np.inf)
    limits = Box(vector("limits_low", -far), vector("limits_high", far))
    soft = Box(vector("soft_low", limits.low), vector("soft_high", limits.high))
    soft = Box(np.maximum(soft.low, limits.low), np.minimum(soft.high, limits.high))
    for index in np.flatnonzero(soft.low >= soft.high):
        raise InputError(f"the limits leave no room for '{spec.state_names[index]}'")
    return Task(
        actions=Box(np.array(spec.action_low), np.array(spec.action_high)),
        limits=limits,
        soft_limits=soft,
        scales=vector("scales", far) if settings.scales else None,
        period_sec=spec.period_sec,
        rules=read_rulebook(settings.rules, spec),
        teachers=_named_count(settings),
        state_names=spec.state_names,
    )


def _named_plant(settings: Settings) -> Plant:
    if settings.plant == "helicopter":
        return Helicopter(settings.wind, steps=settings.steps)
    if settings.plant == "business":
        return Business(steps=settings.steps)
    if settings.plant != "gym":
        raise InputError(f"the {settings.plant} plant cannot be simulated")
    if not settings.env or not settings.failure:
        raise InputError(
            "a Gymnasium plant needs env:=ID, and failure:=terminated, never or FILE.py:FUNCTION"
        )
    rule = FAILURE_RULES.get(settings.failure) or load_callable("failure", settings.failure)
    return GymPlant(settings.env, rule, settings.steps, settings.env_args)


def _named_teacher(settings: Settings) -> TeacherSource:
    if settings.teacher_kind != "code":
        raise InputError(f"teacher:={settings.teacher} needs the ROS graph: use 'prsrl launch'")
    if ":" in settings.teacher:
        return load_callable("teacher", settings.teacher)
    if settings.teacher not in _OWN_TEACHERS:
        raise unknown("teacher", settings.teacher, [*_OWN_TEACHERS, *_OTHER_TEACHERS])
    if settings.plant not in _OWN_TEACHERS[settings.teacher]:
        raise InputError(
            f"the {settings.plant} plant has no teacher '{settings.teacher}': "
            "give teacher:=FILE.py:NAME"
        )
    return _OWN_TEACHERS[settings.teacher][settings.plant]
