"""What a checkpoint or a bag was made for, so that it is never used for anything else."""

from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

from prsrl_ros.errors import InputError
from prsrl_ros.plants.catalog import Problem, make_problem
from prsrl_ros.plants.contract import Plant
from prsrl_ros.settings import Settings
from prsrl_ros.spec import Spec

FORMAT = 2


def header(problem: Problem) -> dict[str, Any]:
    """Plain data that heads a checkpoint and describes a bag."""
    return {
        "format": FORMAT,
        "package_version": version("prsrl_ros"),
        "method": problem.settings.method,
        "teacher": problem.settings.teacher,
        "teachers": problem.task.teachers,
        "spec": {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in vars(problem.spec).items()
        },
        "sources": problem.sources,
    }


def check_format(path: Path, saved: Mapping[str, Any]) -> None:
    if saved["format"] > FORMAT:
        raise InputError(f"{path} needs prsrl_ros {saved['package_version']} or later")


def check_fit(path: Path, saved: Mapping[str, Any], problem: Problem) -> None:
    """Refuse what was made with other fields, units, bounds, rate or topics, naming them."""
    if (had := _teachers(saved)) != (has := problem.task.teachers):
        raise InputError(f"{path} had {had} teacher(s), and this run has {has}")
    before, now = (one["spec"] | one["sources"] for one in (saved, header(problem)))
    differences = [
        f"{name} was {before.get(name)} and is now {now.get(name)}"
        for name in before | now
        if before.get(name) != now.get(name)
    ]
    if differences:
        raise InputError(f"{path} was made for another set-up: {'; '.join(differences)}")


def saved_problem(settings: Settings, saved: Mapping[str, Any]) -> Problem:
    """The problem of a saved run, made without its plant, which need not be installed."""
    if settings.plant == "hardware":
        return make_problem(settings)
    plant = cast(Plant, SimpleNamespace(spec=Spec.from_plain(saved["spec"])))
    problem = make_problem(settings, lambda _: plant)
    # Teachers that were given in Python are in no setting.
    return replace(problem, task=replace(problem.task, teachers=_teachers(saved)))


def _teachers(saved: Mapping[str, Any]) -> int:
    return int(saved.get("teachers", 1))
