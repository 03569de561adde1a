"""Which runs make up the benchmark, and in what order."""

from dataclasses import replace
from functools import partial

from benchmarks.peers import ours
from benchmarks.peers.arenas import HELICOPTER, SEARCH_SEED, SEEDS, Arena, Point
from benchmarks.peers.baselines import Peer
from benchmarks.peers.ledger import Ledger, Run
from benchmarks.peers.limit import Limit, Pilot
from benchmarks.peers.standings import LIMIT, OURS, TEACHER
from benchmarks.peers.tuning import PLAIN_CHANGES, RESIDUAL_CHANGES, Tuning, search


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


def run_ours(arena: Arena, results: Ledger) -> None:
    for seed in SEEDS:
        results.obtain(Run(arena.name, OURS, seed), partial(ours.learn, arena, seed))


def tuned_peers(arena: Arena, trials: Ledger) -> list[Peer]:
    """Each algorithm is tuned as a residual of one scale, and then again without the teacher."""
    short = replace(arena, checkpoints=(arena.search_steps,))

    def score(algorithm: str, scale: float | None, tuning: Tuning) -> float:
        peer = Peer(short, algorithm, scale, tuning)
        run = Run(arena.name, f"{peer.name}: {tuning}", SEARCH_SEED)
        return trials.obtain(run, partial(peer.learn, SEARCH_SEED))[-1].mean_return

    peers = []
    for algorithm, changes in RESIDUAL_CHANGES.items():
        residual = search(Tuning(), changes, partial(score, algorithm, arena.search_scale))
        plain = search(residual, PLAIN_CHANGES, partial(score, algorithm, None))
        peers += [Peer(arena, algorithm, scale, residual) for scale in arena.scales]
        peers.append(Peer(arena, algorithm, None, plain))
        if algorithm == "sac":
            peers.append(Peer(arena.hurried(), algorithm, arena.search_scale, residual, "hurried"))
    return peers


def run_peers(peers: list[Peer], results: Ledger) -> None:
    """Every peer has one seed before any has two."""
    for seed in SEEDS:
        for peer in peers:
            results.obtain(Run(peer.arena.name, peer.name, seed), partial(peer.learn, seed))
