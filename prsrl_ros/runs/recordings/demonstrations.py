"""A table of demonstrations: in each row a state, the action taken there, and its reward."""

import re
from pathlib import Path

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array, Episode, Indices, Mask, Source
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.runs.recordings.clocks import CLOCKS, adjacent_rows
from prsrl_ros.runs.recordings.table import Table
from prsrl_ros.settings.schema import as_bool

_OPTIONAL = ("reward", "episode", "failed", "source", *CLOCKS)
_SPELLINGS = {"s": "sec(ond)?s?", "m": "met(er|re)s?", "rad": "radians?", "n": "newtons?"}
_BOUNDS_TOLERANCE = 1e-3  # of half the range, for rounding


def demonstrated_episodes(path: Path, problem: Problem) -> list[Episode]:
    spec, stated = problem.spec, problem.task.reward
    # An action that shares its name with a state entry is told apart by a prefix.
    acted = [f"action_{name}" if name in spec.state_names else name for name in spec.action_names]
    fields = [*spec.state_names, *acted]
    required = fields if stated else [*fields, "reward"]
    table = Table(path, required, [name for name in _OPTIONAL if name not in required], spec)
    units = dict(zip(fields, spec.state_units + spec.action_units, strict=True))
    for name, unit in units.items():
        if unit and _spelled(table.units[name]) not in ("", _spelled(unit)):
            raise InputError(f"{name} in {path} is in {table.units[name]}, and must be in {unit}")

    extras = table.cells.keys() - fields
    columns = table.numbers(required)
    states = np.column_stack([columns[name] for name in spec.state_names])
    actions = np.column_stack([columns[name] for name in acted])
    failed = ~problem.task.limits.contains(states)
    if "failed" in extras:
        failed |= _flags(table)
    starts = _starts(table, extras, failed)
    _check_filled(table, columns, spec.state_names, starts)
    unit_actions = _within_bounds(table, problem, actions, acted)
    rewards = stated(states[1:], actions[:-1]) if stated else columns["reward"]
    sources = _sources(table) if "source" in extras else np.full(len(states), Source.TEACHER)
    valid = adjacent_rows(table, extras, spec.period_sec)

    episodes = []
    for start, end in zip(starts, [*starts[1:], len(states)], strict=True):
        length = end - start if "episode" in extras else problem.settings.steps
        for first in range(start, end - 1, length):
            last = min(first + length, end - 1)
            episodes.append(
                Episode(
                    states=states[first : last + 1],
                    actions=unit_actions[first:last],
                    rewards=rewards[first:last] * valid[first:last],
                    sources=sources[first:last],
                    valid=valid[first:last],
                    cases=np.full(last - first, -1),
                    failed=bool(failed[last]),
                )
            )
    return episodes


def _flags(table: Table) -> Mask:
    flags = []
    for row, cell in enumerate(table.cells["failed"]):
        try:
            flags.append(as_bool("failed", cell.rstrip("0").rstrip(".,") or "0"))
        except InputError:
            raise table.error(row, "failed", "must be 0 or 1") from None
    return np.array(flags, dtype=bool)


def _starts(table: Table, extras: set[str], failed: Mask) -> list[int]:
    """The first row of each episode. One starts after every failure."""
    starts = {0, *table.restarts, *(np.flatnonzero(failed) + 1).tolist()}
    if "episode" in extras:
        current = ""
        for row, label in enumerate(table.cells["episode"]):
            if label and label != current:  # a spreadsheet may name an episode only once
                starts.add(row)
                current = label
    return sorted(starts - {len(failed)})


def _check_filled(
    table: Table, columns: dict[str, Array], states: tuple[str, ...], starts: list[int]
) -> None:
    """Only an episode's last row, which no state follows, may lack the action and the reward."""
    for name, column in columns.items():
        empty = np.isnan(column)
        if name not in states:
            empty[[start - 1 for start in starts]] = False
        for row in np.flatnonzero(empty).tolist():
            raise table.error(row, name, "is empty")


def _within_bounds(table: Table, problem: Problem, actions: Array, names: list[str]) -> Array:
    spec, scaled = problem.spec, problem.task.actions.to_unit(actions)
    for row, entry in np.argwhere(np.abs(scaled) > 1 + _BOUNDS_TOLERANCE):
        bounds = f"[{spec.action_low[entry]:g}, {spec.action_high[entry]:g}]"
        raise table.error(row, names[entry], f"is outside {bounds}")
    return scaled.clip(-1, 1)


def _sources(table: Table) -> Indices:
    known = {source.name: source for source in Source if source is not Source.NONE}
    sources = np.array([known.get(c.upper() or "TEACHER", -1) for c in table.cells["source"]])
    for row in np.flatnonzero(sources < 0).tolist():
        raise table.error(row, "source", f"must be one of {', '.join(known).lower()}")
    return sources


def _spelled(unit: str) -> str:
    unit = unit.casefold()
    for short, long in _SPELLINGS.items():
        unit = re.sub(rf"\b{long}\b", short, unit)
    return unit
