"""What a report knows of a run."""

import os
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from prsrl_ros.learning.experience import EMPTY, Array
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.runs.episode_log import Row, count_failures, scored
from prsrl_ros.runs.summary import policy_rows
from prsrl_ros.runs.traces import Trace
from prsrl_ros.settings import Settings
from prsrl_ros.spec import Spec

_LAST_EPISODES = 5


@dataclass(frozen=True, kw_only=True)
class Run:
    name: str
    problem: Problem
    rows: list[Row]
    page: Path | None = None  # its own report, if it has one
    traces: list[Trace] = field(default_factory=list)
    cases: Array = field(default_factory=lambda: EMPTY)  # (N, n), some; a bag has none

    @property
    def settings(self) -> Settings:
        return self.problem.settings

    @property
    def spec(self) -> Spec:
        return self.problem.spec

    @cached_property
    def failures(self) -> int:
        return count_failures(self.rows)

    @property
    def plant_sec(self) -> float:
        return sum(row.steps for row in self.rows) * self.spec.period_sec

    @cached_property
    def teacher_rows(self) -> list[Row]:
        """The episodes that the teacher drove alone, to their end."""
        return [row for row in scored(self.rows) if row.teacher_share == 1 and not row.failed]

    @cached_property
    def last_rows(self) -> list[Row]:
        """The episodes that stand for the result: the learner's last, failed or not."""
        if self.settings.alternate:
            return policy_rows(self.rows)
        return [row for row in self.rows if row.learner_share][-_LAST_EPISODES:]

    @property
    def teacher_return(self) -> float | None:
        return mean([row.total_reward for row in self.teacher_rows])

    @property
    def last_return(self) -> float | None:
        """None if one of them failed, as a short crash can have the highest return."""
        if count_failures(self.last_rows):
            return None
        return mean([row.total_reward for row in scored(self.last_rows)])

    @property
    def last_share(self) -> float | None:
        return mean([row.teacher_share for row in self.last_rows or self.rows])

    @property
    def flights(self) -> list[Trace]:
        return [trace for trace in self.traces if not trace.failed and len(trace.steps)]

    @property
    def crashes(self) -> list[Trace]:
        return [trace for trace in self.traces if trace.failed and len(trace.steps)]


def names_for(paths: Sequence[Path]) -> list[str]:
    """As much of the end of each path as tells it from the others."""
    full = [path.resolve() for path in paths]
    full = [path.parent if path.name == "bag" else path for path in full]
    shared = os.path.commonpath([path.parent for path in full])
    return [str(path.relative_to(shared)) for path in full]


def mean(values: list[float]) -> float | None:
    return statistics.fmean(values) if values else None
