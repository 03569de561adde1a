"""The runs of one plant, averaged over seeds."""

from dataclasses import dataclass

import numpy as np

from benchmarks.peers.arenas import Arena
from benchmarks.peers.ledger import Result, Run
from prsrl_ros.learning.experience import Array

OURS, TEACHER, LIMIT = "guided", "teacher", "limit"


@dataclass(frozen=True)
class Curve:
    """One contender. `steps` has shape (checkpoints,), the other arrays (seeds, checkpoints)."""

    name: str
    steps: Array
    failures: Array
    returns: Array
    evaluation_failures: Array

    @classmethod
    def of(cls, name: str, runs: list[Result]) -> "Curve":
        steps, *rest = np.moveaxis(np.array([run.points for run in runs]), -1, 0)
        return cls(name, steps[0], *rest)

    @property
    def mean(self) -> Array:
        return self.returns.mean(axis=0)

    @property
    def final(self) -> float:
        return float(self.mean[-1])


class Standings:
    def __init__(self, arena: Arena, runs: dict[Run, Result]) -> None:
        self.arena = arena
        by_name: dict[str, list[Result]] = {}
        for run, result in sorted(runs.items()):
            if run.plant == arena.name:
                by_name.setdefault(run.contender, []).append(result)
        curves = {name: Curve.of(name, results) for name, results in by_name.items()}
        self.ours, self.teacher = curves.pop(OURS), curves.pop(TEACHER)
        self.limit = curves.pop(LIMIT, None)
        self.peers = list(curves.values())
