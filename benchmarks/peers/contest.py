"""The runs of the teacher, the limit and the guided method, none of which needs PyTorch."""

from collections.abc import Sequence
from functools import partial

from benchmarks.peers import ours
from benchmarks.peers.arenas import HELICOPTER, SEEDS, Arena, Point
from benchmarks.peers.ledger import Ledger, Run
from benchmarks.peers.limit import Limit, Pilot
from benchmarks.peers.standings import LIMIT, OURS, TEACHER


def run_references(arena: Arena, results: Ledger) -> None:
    """The controllers that do not learn."""

    def teacher(seed: int) -> list[Point]:
        return [Point(0, 0, *arena.evaluate(lambda: arena.teacher, seed))]

    def limit(seed: int) -> list[Point]:
        plan = Limit(arena.plant(steps=arena.evaluation_steps))
        return [Point(0, 0, *arena.evaluate(lambda: Pilot(plan), seed))]

    for seed in SEEDS:
        results.obtain(Run(arena.name, TEACHER, seed), partial(teacher, seed))
        if arena is HELICOPTER:
            results.obtain(Run(arena.name, LIMIT, seed), partial(limit, seed))


def run_ours(arena: Arena, results: Ledger, seeds: Sequence[int]) -> None:
    for seed in seeds:
        results.obtain(Run(arena.name, OURS, seed), partial(ours.learn, arena, seed))
