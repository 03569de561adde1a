"""The runs of SAC and PPO on the helicopter and the business plant, and their order."""

from dataclasses import replace
from functools import partial

from benchmarks.peers.arenas import SEARCH_SEED, SEEDS, Arena
from benchmarks.peers.baselines import Peer
from benchmarks.peers.ledger import Ledger, Run
from benchmarks.peers.tuning import PLAIN_CHANGES, RESIDUAL_CHANGES, Tuning, search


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
