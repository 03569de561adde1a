"""A run's progress and results in words."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from prsrl_ros.learning.supervisor.supervisor import FADING
from prsrl_ros.runs.episode_log import Row, count_failures, scored
from prsrl_ros.settings import Settings

_LAST_EPISODES = 5


def rounded(value: float, digits: int = 6) -> str:
    """With grouped thousands, and no exponent for a number of everyday size."""
    whole = 10 ** (digits - 1) <= abs(value) < 1e12
    return f"{value:,.0f}" if whole else f"{value + 0.0:,.{digits}g}"


def count(size: int, noun: str) -> str:
    return f"{size:,} {noun}{'s' * (size != 1)}"


def plant_name(settings: Settings) -> str:
    """A run of the Python API has the plant `gym`, and no environment."""
    return (settings.env or "your own plant") if settings.plant == "gym" else settings.plant


class Estimate(NamedTuple):
    """A mean and the half-width of its 95% confidence interval, which one sample does not have."""

    mean: float
    margin: float | None
    samples: int

    @classmethod
    def of(cls, values: Sequence[float]) -> "Estimate":
        from scipy.special import stdtrit  # 12 MB, which the nodes of a run do without

        size = len(values)
        if size < 2:
            return cls(values[0], None, size)
        error = statistics.stdev(values) / math.sqrt(size)
        return cls(statistics.fmean(values), float(stdtrit(size - 1, 0.975)) * error, size)

    def __str__(self) -> str:
        margin = "" if self.margin is None else f" ± {rounded(self.margin, 4)}"
        return f"{rounded(self.mean)}{margin} (n = {self.samples})"


def progress_line(settings: Settings, row: Row, failures: int, note: str = "") -> str:
    return (
        f"episode {row.episode}/{settings.episodes}  step {row.steps}  "
        f"{_return(row)}  teacher {row.teacher_share:.0%}  "
        f"cases {row.cases:,}  failures {failures}"
    ) + (f"  ({note})" if note else "")


def _return(row: Row) -> str:
    return f"return {rounded(row.total_reward)}" if scored([row]) else "no return"


def policy_rows(rows: Sequence[Row]) -> list[Row]:
    """Of alternating episodes, the even ones that were armed throughout, or armed and failed."""
    even = (row for row in rows if not row.episode % 2)
    return [row for row in even if row.armed_share == 1 or (row.armed_share and row.failed)]


def _is_teachers(row: Row) -> bool:
    """Under a rate limit, the policy's correction fades out in the episode's first steps."""
    return row.learner_share <= FADING and math.isclose(row.teacher_share + row.learner_share, 1)


def comparison(rows: Sequence[Row]) -> dict[str, Estimate]:
    """The policy's episodes against the teacher's, and the gain over pairs of neighbours."""
    teachers = [row for row in rows if row.episode % 2 and _is_teachers(row)]
    fair = {row.episode: row.total_reward for row in scored(teachers + policy_rows(rows))}
    samples = {
        "teacher": [total for episode, total in fair.items() if episode % 2],
        "policy": [total for episode, total in fair.items() if not episode % 2],
        "gain": [fair[e + 1] - fair[e] for e in fair if e % 2 and e + 1 in fair],
    }
    return {name: Estimate.of(values) for name, values in samples.items() if values}


def summarise(settings: Settings, rows: Sequence[Row]) -> str:
    if not rows:
        return "No episode finished."
    totals = (
        f"{settings.method} on {settings.plant}: {len(rows)} episodes, "
        f"{sum(row.steps for row in rows):,} steps, {count_failures(rows)} failures, "
        f"{rows[-1].cases:,} cases"
    )
    if settings.alternate:
        details = [f"{name} return: {value}" for name, value in comparison(rows).items()]
        details += ["(means with 95% confidence intervals)"]
    else:
        details = [f"first episode: {_return(rows[0])}"]
        if last := scored(rows)[-_LAST_EPISODES:]:
            mean = statistics.fmean(row.total_reward for row in last)
            share = statistics.fmean(row.teacher_share for row in last)
            details += [
                f"last {len(last)}: mean return {rounded(mean)}, teacher's share {share:.0%}"
            ]
    if blind := len(rows) - len(scored(rows)):
        details += [f"{blind} episodes lacked data and have no return: episodes.csv says why"]
    return "\n  ".join([totals, *details])
