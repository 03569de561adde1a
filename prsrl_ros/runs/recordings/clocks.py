"""The columns of a table that tell the time, and the gaps that they show."""

import re
from collections.abc import Collection
from itertools import islice
from operator import indexOf

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array, Mask
from prsrl_ros.runs.recordings.table import Table

_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "μs", "usec", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nsec", "nsecs", "nanosec", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minutes"), 60.0),
    **dict.fromkeys(("h", "hours"), 3600.0),
}
_TIMES = (
    *("time", "t", "timestamp", "stamp", "clock", "elapsed", "elapsed_time", "time_elapsed"),
    *("sim_time", "ros_time", "unix_time", "datetime", "header.stamp", "field.header.stamp"),
)
_UNIT_BY_NAME = {
    **dict.fromkeys(_TIMES, ""),
    **{f"{name}_{unit}": unit for name in _TIMES for unit in _SECONDS},
    **{unit: unit for unit in ("sec", "secs", "seconds", "millis", "micros")},
    "header.stamp.sec": "s",
}
_FRACTIONS = ("nanosec", "nsecs", "nsec", "header.stamp.nanosec")  # beside whole seconds
_COUNTS = ("step", "tick", "sample")
CLOCKS = (*_UNIT_BY_NAME, *_FRACTIONS, *_COUNTS)

_TIME_OF_DAY = re.compile(r"(.*?)(\d{1,2}):(\d\d):(\d\d(?:[.,]\d+)?)\s*([AP]M)?.*", re.IGNORECASE)
_DAY_SEC = 86_400
_RATE_TOLERANCE = 0.05


def adjacent_rows(table: Table, others: Collection[str], period_sec: float) -> Mask:
    """Whether each row's successor comes one period later, as far as the table's clocks tell.

    A table may have several, such as a simulation's and the wall's. Those at the rate count.
    """
    adjacent = np.ones(len(table.lines) - 1, dtype=bool)
    names = [name for name in (*_UNIT_BY_NAME, *_COUNTS) if name in others and _tells(table, name)]
    errors: dict[str, InputError] = {}
    for name in names if len(adjacent) else ():
        try:
            adjacent &= np.abs(_periods(table, name, others, period_sec) - 1) < 0.5
        except InputError as error:
            errors[name] = error
    timed = any(name not in (*errors, *_COUNTS) for name in names)
    for name, refusal in errors.items():
        if name == "step" or (name not in _COUNTS and not timed):
            raise refusal
    return adjacent


def _tells(table: Table, name: str) -> bool:
    """A column T is more often a temperature."""
    if name == "t" and table.units[name]:
        return table.units[name].casefold() in _SECONDS
    return any(table.cells[name]) and (name != "t" or "t" in table.headings[name])


def _periods(table: Table, name: str, others: Collection[str], period_sec: float) -> Array:
    """From each row to the next, or 0 where that is unknown."""
    if "" in table.cells[name]:
        raise table.error(indexOf(table.cells[name], ""), name, "is empty")
    if name in _COUNTS:
        steps, period, unit = np.diff(table.numbers([name], np.inf)[name]), 1.0, ""
    elif any(":" in cell for cell in islice(table.cells[name], 100)):
        steps, period, unit = _steps_of_the_day(table, name), period_sec, " s"
    else:
        steps, period, unit = _steps_sec(table, name, others, period_sec), period_sec, " s"
    usual = _usual(steps)
    if abs(usual / period - 1) > _RATE_TOLERANCE:
        raise InputError(
            f"{table.headings[name]} in {table.path} advances by {usual:g}{unit} a row, not by "
            f"{period:g}{unit}: give one row for each control period, oldest first"
            + (", or name the unit, as in 'time (ms)'" if unit else "")
        )
    return np.where(np.isnan(steps), 0.0, steps / period)


def _steps_sec(table: Table, name: str, others: Collection[str], period_sec: float) -> Array:
    values = table.numbers([name], np.inf)[name]
    steps, unit = np.diff(values), table.units[name].casefold() or _UNIT_BY_NAME[name]
    if unit and unit not in _SECONDS:
        raise InputError(f"{name} in {table.path} is in {table.units[name]}, and must be in s")
    if _SECONDS.get(unit) == 1 and (values % 1 == 0).all():
        for fraction in (fraction for fraction in _FRACTIONS if fraction in others):
            return steps + np.diff(table.numbers([fraction], np.inf)[fraction]) / 1e9
    if unit:
        return steps * _SECONDS[unit]
    # Seconds, unless they are out of the question: a million periods a row, or 30,000 years.
    is_epoch_in_ms = abs(_usual(values)) > 1e12
    for scale in (1e-9, 1e-6, *([1e-3] if is_epoch_in_ms else [])):
        if abs(_usual(steps) * scale / period_sec - 1) <= _RATE_TOLERANCE:
            return steps * scale
    return steps


def _steps_of_the_day(table: Table, name: str) -> Array:
    """The date, whose order of day and month may be anyone's, only has to change at midnight."""
    last_date, times, new_date = "", np.empty(len(table.lines)), np.empty(len(table.lines), bool)
    for row, cell in enumerate(table.cells[name]):
        if not (match := _TIME_OF_DAY.fullmatch(cell)):
            raise table.error(row, name, "is not a time such as 2024-05-01 13:07:02.5")
        date, hours, minutes, seconds, half = match.groups("")
        hour = float(hours) % 12 + 12 * (half.upper() == "PM") if half else float(hours)
        times[row] = 3600 * hour + 60 * float(minutes) + float(seconds.replace(",", "."))
        new_date[row], last_date = date != last_date, date
    steps = np.diff(times)
    return np.where(steps < -_DAY_SEC / 2, steps + _DAY_SEC, np.where(new_date[1:], np.nan, steps))


def _usual(values: Array) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else 0.0
