"""Several runs side by side. Those that differ in the seed alone count as one."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.runs.episode_log import Row
from prsrl_ros.runs.report import tables
from prsrl_ros.runs.report.plot import PERCENT, Axis, Plot, thinned
from prsrl_ros.runs.report.run import Run, mean
from prsrl_ros.runs.summary import Estimate

COLOURS = 8
_WIDE, _HALF = (1080, 380), (520, 220)
_MOST_POINTS = 200
_X_LABEL = "minutes of plant time"


@dataclass(frozen=True)
class Group:
    runs: list[Run]
    differences: str  # the settings that tell it from the other groups
    style: str = "muted"

    @property
    def name(self) -> str:
        return self.runs[0].name if len(self.runs) == 1 else self.differences or "all"

    @cached_property
    def result(self) -> Estimate | None:
        """The return at the end, over the runs that did not fail there."""
        returns = [run.last_return if run.last_rows else run.teacher_return for run in self.runs]
        known = [value for value in returns if value is not None]
        return Estimate.of(known) if known else None

    @property
    def failed_late(self) -> int:
        return sum(bool(run.last_rows) and run.last_return is None for run in self.runs)

    @property
    def failures(self) -> int:
        return sum(run.failures for run in self.runs)

    def mean(self, figure: str) -> float | None:
        """Of one of a run's figures, over the runs that have it."""
        values = (getattr(run, figure) for run in self.runs)
        return mean([value for value in values if value is not None])

    def by_episode(self, value: Callable[[Row], float]) -> "np.ma.MaskedArray[Any, Any]":
        """Shape (runs, episodes); masked where a run had ended, or `value` is NaN."""
        table = np.full((len(self.runs), max(len(run.rows) for run in self.runs)), np.nan)
        for line, run in zip(table, self.runs, strict=True):
            line[: len(run.rows)] = [value(row) for row in run.rows]
        return np.ma.masked_invalid(table)

    @cached_property
    def minutes(self) -> Array:
        steps = self.by_episode(lambda row: row.steps).mean(axis=0).filled(0)
        return np.cumsum(steps) * self.runs[0].spec.period_sec / 60


def by_plant(runs: Sequence[Run]) -> dict[str, list[Group]]:
    """For each plant its groups, the safest and best first."""
    plants: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        plants[run.settings.env or run.settings.plant].append(run)
    return {plant: _ranked(_grouped(own)) for plant, own in plants.items()}


def _grouped(runs: list[Run]) -> list[Group]:
    alike: dict[str, list[Run]] = defaultdict(list)
    for run, differences in zip(runs, tables.differences(runs, but="seed"), strict=True):
        alike[differences].append(run)
    if len(alike) == len(runs) or (len(alike) == 1 and len(runs) <= COLOURS):
        return [Group([r], text) for r, text in zip(runs, tables.differences(runs), strict=True)]
    return [Group(own, differences) for differences, own in alike.items()]


def _ranked(groups: list[Group]) -> list[Group]:
    def badness(group: Group) -> tuple[float, float]:
        return group.failures / len(group.runs), -group.result.mean if group.result else math.inf

    ranked = sorted(groups, key=badness)
    best = [replace(group, style=f"series{rank}") for rank, group in enumerate(ranked[:COLOURS])]
    return best + ranked[COLOURS:]


def returns(groups: Sequence[Group]) -> Plot:
    """Against plant time, as episodes may differ in length. Failed episodes are left out."""
    curves = []
    for group in groups:
        table = group.by_episode(lambda row: math.nan if row.failed else row.total_reward)
        flown = table.count(axis=0) > 0
        kept = table[:, flown]
        parts = (group.minutes[flown], kept.mean(axis=0), kept.min(axis=0), kept.max(axis=0))
        curves.append([thinned(np.ma.getdata(part), _MOST_POINTS) for part in parts])
    teachers = [value for group in groups if (value := group.mean("teacher_return")) is not None]
    shown = [curve[1] for curve in curves] + [np.ravel(curve[2:]) for curve in curves[:COLOURS]]
    plot = Plot(_time(groups), Axis(teachers, *shown, may_be_log=True), _WIDE, x_label=_X_LABEL)
    if teachers and np.ptp(teachers) <= 0.1 * abs(level := statistics.fmean(teachers)):
        plot.level(level, "ink dashed", "the teacher alone")
    for group, (minutes, _, low, high) in zip(groups[:COLOURS], curves, strict=False):
        plot.band(minutes, low, high, group.style)
    _draw(plot, groups, [(minutes, middle) for minutes, middle, *_ in curves])
    return plot


def shares(groups: Sequence[Group]) -> Plot:
    plot = Plot(_time(groups), PERCENT, _HALF, x_label=_X_LABEL, y_suffix="%")
    means = [g.by_episode(lambda row: 100 * row.teacher_share).mean(axis=0) for g in groups]
    _draw(plot, groups, _against_time(groups, means))
    return plot


def failures(groups: Sequence[Group]) -> Plot:
    """So far, for each run."""
    totals = [g.by_episode(lambda row: row.failed).filled(0).mean(axis=0).cumsum() for g in groups]
    plot = Plot(_time(groups), Axis(0, 1, *totals, margin=0.03), _HALF, x_label=_X_LABEL)
    _draw(plot, groups, _against_time(groups, totals))
    return plot


def _against_time(groups: Sequence[Group], values: Sequence[Array]) -> list[tuple[Array, Array]]:
    return [
        (thinned(group.minutes, _MOST_POINTS), thinned(np.ma.getdata(own), _MOST_POINTS))
        for group, own in zip(groups, values, strict=True)
    ]


def _draw(plot: Plot, groups: Sequence[Group], curves: Sequence[tuple[Array, Array]]) -> None:
    """The best on top."""
    for rank, group in reversed(list(enumerate(groups))):
        xs, ys = curves[rank]
        plot.line(xs, ys, f"{group.style} {'bold' if rank < COLOURS else 'faint'}", group.name)
        if rank < COLOURS:
            plot.dots(xs[-1:], ys[-1:], f"{group.style} large", group.name)


def _time(groups: Sequence[Group]) -> Axis:
    return Axis(0, *(group.minutes[-1:] for group in groups), margin=0.01)
