"""A sweep's runs, in groups that differ only in their seed.

A mean return leaves out the episodes that failed, and failures are counted beside it: one early
crash of the helicopter costs as much as a hundred whole flights.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array, Source
from prsrl_ros.learning.policy import Situation
from prsrl_ros.plants.simulation import Simulation
from prsrl_ros.runs.checkpoint import Checkpoints
from prsrl_ros.runs.episode_log import Row
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.runs.summary import Estimate
from prsrl_ros.settings import Settings
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.sweeps.plan import Section, plan, read_sweep
from prsrl_ros.training import Pilot, in_process

Record = dict[str, str | int | float | None]

DECISIONS = ("known_explored", "false_positives", "unknown_advised", "false_negatives")
_EPISODES_COUNTED = 3


@dataclass(frozen=True)
class Group:
    name: str
    folders: list[RunFolder]

    @cached_property
    def settings(self) -> Settings:
        return resolve({"config": self.folders[0].settings})

    @cached_property
    def _logs(self) -> Array:
        logs = [folder.rows() for folder in self.folders]
        if len(set(map(len, logs))) > 1:
            raise InputError(f"the runs of {self.name} differ in length: finish the sweep")
        return np.array(logs)

    def column(self, name: str) -> Array:
        """Shape (seeds, episodes)."""
        return self._logs[:, :, Row._fields.index(name)]

    @cached_property
    def returns(self) -> np.ma.MaskedArray:
        return np.ma.masked_where(self.column("failed") > 0, self.column("total_reward"))

    @cached_property
    def summary(self) -> Record:
        seeds, episodes = self.returns.shape
        finals = self.returns[:, -max(1, episodes // 10) :].mean(axis=1).compressed().tolist()
        final = Estimate.of(finals) if finals else None
        return {
            "group": self.name,
            "seeds": seeds,
            "episodes": episodes,
            "failures": int(self.column("failed").sum()),
            "teacher_share": self.column("teacher_share").mean(),
            "mean_return": self.returns.mean() if self.returns.count() else None,
            "final_return": final and final.mean,
            "final_margin": final and final.margin,
        }

    def decisions(self) -> Record:
        """Steps an episode of each kind in figure 5(a), over a few more with the final base."""
        return dict(zip(DECISIONS, self.decision_counts.tolist(), strict=True))

    @cached_property
    def decision_counts(self) -> Array:
        return np.mean([_count_decisions(folder) for folder in self.folders], axis=0)


def _count_decisions(folder: RunFolder) -> Array:
    problem = in_process(resolve({"config": folder.settings}))
    saved = Checkpoints(problem).load(folder.checkpoint)
    policy = saved.knowledge.policy
    simulation = Simulation(problem.make_plant(), problem.settings)
    counts = np.zeros(len(DECISIONS))
    for later in range(_EPISODES_COUNTED):
        record = Pilot(problem, policy).fly(simulation, saved.episode + 1 + later)
        answers = [policy.suggest(Situation(state)) for state in record.states[:-1]]
        known = np.array([answer.distance <= answer.theta for answer in answers])
        advised = record.by(Source.TEACHER)
        kinds = known & ~advised, known & advised, ~known & advised, ~known & ~advised
        counts += np.sum(kinds, axis=1)
    return counts / _EPISODES_COUNTED


def read_groups(sweep: Path, out: Path) -> list[Group]:
    """The groups of a sweep file, in its order, each with all the seeds that `out` holds."""
    names = dict.fromkeys(run.group for run in plan(read_sweep(sweep), Section(), out))
    groups = [
        Group(name, [RunFolder(path) for path in sorted(out.glob(f"{name}_seed=*"))])
        for name in names
    ]
    if missing := [group.name for group in groups if not group.folders]:
        raise InputError(f"{out} has no run of {', '.join(missing)}: first 'prsrl sweep {sweep}'")
    return groups
