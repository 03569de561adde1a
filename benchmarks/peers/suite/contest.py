"""The peers' runs on four plants of the suite, and their order."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from benchmarks.ledger import RESULTS
from benchmarks.peers.arenas import SEARCH_SEED, SEEDS, Point
from benchmarks.peers.ledger import Ledger, Run
from benchmarks.peers.suite import fast_quad
from benchmarks.peers.suite.floor import heater_floors
from benchmarks.peers.suite.gains import TUNABLE
from benchmarks.peers.suite.residual import Residual, Tuning
from benchmarks.peers.suite.retuning import Retuning
from benchmarks.peers.suite.tables import EPISODES, PLANTS, RESIDUALS, RETUNINGS, RUNS, contender
from benchmarks.peers.tuning import Changes, search
from benchmarks.suite.flying import EVALUATION, seeds_of

TRIALS = Ledger(RESULTS / "peers_suite_search.csv")
VALIDATION = seeds_of(SEARCH_SEED, 5, after=500)
FIRST_SCALES = {"arm": 0.15, "car": 0.03, "quad": 0.2, "heater": 0.6}


def run() -> None:
    """Every run reaches the first checkpoint before any goes on to the second."""
    fast_quad.check()
    for name, mean_return in heater_floors().items():
        RUNS.obtain(Run("heater", name, 0), partial(list, [Point(0, 0, mean_return, 0)]))
    runs = {
        (plant, peer, seed): _checkpoints(plant, peer, seed)
        for seed in SEEDS
        for plant in PLANTS
        for peer in (*RETUNINGS, *RESIDUALS)
    }
    for episodes in EPISODES:
        for (plant, peer, seed), points in runs.items():
            if peer in RESIDUALS:
                _tuned(plant, peer)  # Now, so that the run's CPU time leaves the search out.
            reach = partial(_reach, points, episodes * TUNABLE[plant].steps)
            RUNS.obtain(Run(plant, contender(peer, episodes), seed), reach)


def _reach(points: Iterator[Point], steps: int) -> list[Point]:
    return [next(point for point in points if point.steps == steps)]


def _checkpoints(plant: str, peer: str, seed: int) -> Iterator[Point]:
    if peer in RETUNINGS:
        learner: Any = Retuning(plant, seed, repeat=RETUNINGS[peer])
    else:
        learner = Residual(TUNABLE[plant](), peer, _tuned(plant, peer), seed)
    yield from _learn(learner, plant, seed, EVALUATION)


def _learn(learner: Any, plant: str, seed: int, unseen: Sequence[int]) -> Iterator[Point]:
    """Of the policies that a peer could deploy, the best on the unseen episodes counts."""
    done = failures = 0
    for episodes in EPISODES:
        failures += int(learner.learn(seeds_of(seed, episodes - done, after=done))[:, 1].sum())
        done = episodes
        best = max(learner.deploy(unseen), key=lambda rows: (-rows[:, 1].sum(), rows[:, 0].mean()))
        yield Point(done * TUNABLE[plant].steps, failures, best[:, 0].mean(), int(best[:, 1].sum()))


def _tuned(plant: str, algorithm: str) -> Tuning:
    """The second algorithm's search starts where the first one's ends."""

    def score(tuning: Tuning) -> tuple[int, float]:
        def trial() -> list[Point]:
            learner = Residual(TUNABLE[plant](), algorithm, tuning, SEARCH_SEED)
            return [next(_learn(learner, plant, SEARCH_SEED, VALIDATION))]

        (point,) = TRIALS.obtain(Run(plant, f"{algorithm}: {tuning}", SEARCH_SEED), trial)
        return -point.evaluation_failures, point.mean_return

    if algorithm != RESIDUALS[0]:
        return search(_tuned(plant, RESIDUALS[0]), ({"rate": 1e-3},), score)
    scale = FIRST_SCALES[plant]
    changes: Changes = (
        {"hold": 1, "lookahead": 4, "discount": 0.9},
        {"memory": True},
        {"decay": 3.0},
        {"scale": round(scale * 1.5, 3)},
    )
    return search(Tuning(scale=scale), changes, score)
