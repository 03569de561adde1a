"""From a sweep file and arguments to the settings of each run."""

import itertools
import math
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from prsrl_ros.errors import InputError
from prsrl_ros.learning.methods import make_actor
from prsrl_ros.runs.report import MAX_RUNS
from prsrl_ros.settings import Settings, parse
from prsrl_ros.settings.files import plain, read_yaml
from prsrl_ros.settings.resolve import FILE_NAMING, anchored, resolve
from prsrl_ros.settings.schema import as_section, as_text
from prsrl_ros.training import in_process

_LONGEST_LABEL = 24
_REFUSED = {
    "out": "the sweep has one folder, which is given as an argument",
    "resume": "the same command resumes a sweep",
}

Grid = dict[str, list[Any]]


@dataclass(frozen=True)
class Section:
    """Settings for all runs alike, and those that take each of several values."""

    fixed: dict[str, Any] = field(default_factory=dict)
    grid: Grid = field(default_factory=dict)

    @classmethod
    def of(cls, written: Mapping[str, Any], beside: Path = Path()) -> "Section":
        """Check what a user wrote. Files that it names are looked for in `beside` first."""
        fixed = dict(written)
        grid = as_section("grid", fixed.pop("grid", {}))
        for name, values in grid.items():
            if not isinstance(values, list) or not values:
                raise InputError(f"in the grid, {name} needs a list of values, not {values!r}")
            if name in fixed:
                raise InputError(f"{name} is both fixed and in the grid")
        return cls(
            {name: _checked(name, value, beside) for name, value in fixed.items()},
            {name: [_checked(name, x, beside) for x in values] for name, values in grid.items()},
        )

    def then(self, later: "Section") -> "Section":
        """Both, where `later` wins. An axis that it fixes still names the runs."""
        narrowed = {name: [value] for name, value in later.fixed.items() if name in self.grid}
        return Section(self.fixed | later.fixed, self.grid | narrowed | later.grid)


@dataclass(frozen=True)
class Run:
    group: str  # shared by the runs that differ only in their seed
    settings: Settings  # `out` is the run's folder


def read_sweep(path: Path) -> dict[str, Section]:
    """A sweep file's variants by name. A file without any has one with no name."""
    written = read_yaml(path)
    try:
        variants = as_section("variants", written.pop("variants", {"": {}}))
        if not variants:
            raise InputError("variants is empty")
        shared = Section.of(written, path.parent)
        return {
            str(name): shared.then(Section.of(as_section(name, own or {}), path.parent))
            for name, own in variants.items()
        }
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def plan(variants: Mapping[str, Section], arguments: Section, out: Path) -> list[Run]:
    """Every run, checked. Seeds change slowest, so half a sweep already compares everything."""
    sections = {name: section.then(arguments) for name, section in variants.items()}
    size = sum(math.prod(map(len, section.grid.values())) for section in sections.values())
    if size > MAX_RUNS:
        raise InputError(f"the sweep has {size:,} runs, and the limit is {MAX_RUNS:,}")

    runs: dict[str, Run] = {}
    for variant, section in sections.items():
        for values in itertools.product(*section.grid.values()):
            point = dict(zip(section.grid, values, strict=True))
            labels = [f"{name}={_label(point[name])}" for name in sorted(point.keys() - {"seed"})]
            group = "_".join(filter(None, [variant and _label(variant), *labels]))
            try:
                settings = _runnable(section.fixed | point)
            except InputError as error:
                raise InputError(f"{group}: {error}" if group else str(error)) from error
            name = f"{group}_seed={settings.seed}".lstrip("_")
            if name in runs:
                raise InputError(f"the run {name} comes twice: is a value repeated?")
            runs[name] = Run(group or settings.method, settings.changed(out=out / name))
    return sorted(runs.values(), key=lambda run: run.settings.seed)


def _checked(name: str, value: object, beside: Path) -> Any:
    if name in _REFUSED:
        raise InputError(f"{name} cannot be set here: {_REFUSED[name]}")
    parsed = parse({name: value})[name]
    if name in ("record", "realtime") and parsed:
        raise InputError(f"{name}:=true needs the ROS graph, which a sweep does not start")
    if name in ("config", "deploy", "transfer") and parsed and (beside / parsed).exists():
        return str(beside / parsed)
    return anchored(parsed, beside) if name in FILE_NAMING else parsed


def _runnable(values: Mapping[str, Any]) -> Settings:
    problem = in_process(resolve(values))
    make_actor(problem.settings, problem.task)
    return problem.settings


def _label(value: object) -> str:
    """A value as part of a folder's name. A long one keeps its end, and a checksum."""
    text = as_text("", plain(value))
    label = re.sub(r"[^\w.+-]+", "-", text.strip("[]")).lstrip(".") or "none"
    if len(label) > _LONGEST_LABEL:
        return f"{label[-_LONGEST_LABEL:]}-{zlib.crc32(text.encode()):08x}"
    return label
