"""What a report knows of a run."""

import os
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from prsrl_ros.learning.experience import EMPTY, Array
from prsrl_ros.learning.policy import Knowledge, Policy
from prsrl_ros.learning.supervisor.standing import Standing
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.runs.diagnosis import standing_of
from prsrl_ros.runs.episode_log import Row, count_failures, scored
from prsrl_ros.runs.folder import is_finished
from prsrl_ros.runs.journal import Entry
from prsrl_ros.runs.summary import policy_rows
from prsrl_ros.runs.traces import COMPARED_EPISODES, Trace, proving_episodes
from prsrl_ros.settings import Settings
from prsrl_ros.spec import Spec

_LAST_EPISODES = 5


class Compared(NamedTuple):
    teacher: list[Trace]
    policy: list[Trace]


@dataclass(frozen=True, kw_only=True)
class Run:
    name: str
    problem: Problem
    rows: list[Row]
    page: Path | None = None  # its own report, if it has one
    traces: list[Trace] = field(default_factory=list)
    cases: Array = field(default_factory=lambda: EMPTY)  # (N, n), some; a bag has none
    knowledge: Knowledge | None = None  # a bag has none
    journal: Sequence[Entry] = ()
    training: "Run | None" = None  # of a deployment, if that run is still there

    @property
    def standing(self) -> Standing | None:
        return standing_of(self.knowledge)

    @property
    def deployed(self) -> Policy | None:
        """The policy that a supervisor has deployed, without any estimates for other gates."""
        tested = self.standing and self.standing.deployed
        return getattr(tested.policy, "own", tested.policy) if tested else None

    @property
    def is_finished(self) -> bool:
        return is_finished(self.settings, self.rows)

    @cached_property
    def compared(self) -> Compared:
        """Episodes of the teacher alone, and of the proved policy or else the learner's latest."""
        driven = {row.episode for row in self.rows if row.learner_share}
        policy = self._proving or [trace for trace in self.flights if trace.episode in driven]
        teacher = self._teachers or (self.training.compared.teacher if self.training else [])
        return Compared(teacher[-COMPARED_EPISODES:], policy[-COMPARED_EPISODES:])

    @property
    def shows_proved_policy(self) -> bool:
        return bool(self._proving)

    @property
    def teacher_is_borrowed(self) -> bool:
        return not self._teachers

    @property
    def _teachers(self) -> list[Trace]:
        alone = {row.episode for row in self.teacher_rows}
        return [trace for trace in self.flights if trace.episode in alone]

    @property
    def _proving(self) -> list[Trace]:
        episodes = proving_episodes(self.rows, self.journal) if self.deployed is not None else []
        return [trace for trace in self.flights if trace.episode in episodes]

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
