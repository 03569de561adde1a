"""Runs on the suite's arm that start from another run, beside runs that start afresh.

It needs the packages of benchmarks/suite.
python -m benchmarks.transfer arm [--part I/N]    run what is not on file yet
python -m benchmarks.transfer                     print the table
Costs are shares of the teacher's on the same moves, and of the worst seed.
"""

import logging
import tempfile
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from benchmarks import ledger
from benchmarks.suite.flying import EVALUATION, Flight, flights, fly, learner_on, seeds_of
from benchmarks.suite.held_out import Crane
from benchmarks.suite.plants import Arm, Plant
from prsrl_ros.learning.supervisor.events import ADOPTED, PROVED

MOST_EPISODES = 30
SOURCE_EPISODES = 16
PAYLOADS = 0.0, 6.0  # kg, of the even seeds' sources and the odd ones'. The arm here has 3.
DEPLOYED = EVALUATION[:3]
SCRATCH = tempfile.TemporaryDirectory()


class FastCrane(Crane):
    """It claims the arm's period, or else it would just be refused."""

    dt = Arm.dt


def learned(plant: Plant, seed: int) -> str:
    folder = tempfile.mkdtemp(dir=SCRATCH.name)
    with learner_on(plant, seed=100 + seed, out=folder) as learner:
        flights(plant, learner, seeds_of(100 + seed, SOURCE_EPISODES))
    return folder


def other_payload(seed: int) -> dict[str, Any]:
    return {"transfer": learned(Arm(PAYLOADS[seed % 2]), seed)}


def unrelated(seed: int) -> dict[str, Any]:
    """The crane's law drives the shoulder, over all of its range."""
    mapping = {"action": {"action_1": "50 * action_0"}}
    return {"transfer": learned(FastCrane(), seed), "transfer_map": mapping}


CASES: dict[str, Callable[[int], dict[str, Any]]] = {
    "fresh": lambda _: {},
    "another payload": other_payload,
    "unrelated": unrelated,
}


@cache
def teachers(seed: int) -> Flight:
    return fly(Arm(), None, seed)


def trial(case: str, seed: int) -> dict[str, float]:
    """Learn until a policy is proved and an episode has cost a tenth of the teacher's; deploy."""
    plant, folder, ours, theirs = Arm(), tempfile.mkdtemp(dir=SCRATCH.name), [], []
    tenth = proof = np.inf
    with learner_on(plant, seed=seed, out=folder, **CASES[case](seed)) as learner:
        for count, episode in enumerate(seeds_of(seed, MOST_EPISODES), start=1):
            ours.append(fly(plant, learner, episode))
            theirs.append(teachers(episode))
            if ours[-1].total >= theirs[-1].total / 10:
                tenth = min(tenth, count)
            proof = min((at for at, event in learner.events if event.kind == PROVED), default=proof)
            if max(tenth, proof) <= count:
                break
    adopted = any(event.kind == ADOPTED for _, event in learner.events)
    with learner_on(plant, deploy=folder) as learner:
        deployed = flights(plant, learner, DEPLOYED)
    teacher = np.array([teachers(episode) for episode in DEPLOYED])
    learning, beside = np.array(ours), np.array(theirs)
    return {
        "tenth": tenth,
        "proof": proof,
        "adopted": adopted,
        "failures": learning[:, 1].sum() + deployed[:, 1].sum(),
        "worst_cost_ratio": (learning[:, 0] / beside[:, 0]).max(),
        "deployed_cost_ratio": deployed[:, 0].sum() / teacher[:, 0].sum(),
    }


SUITES: dict[str, ledger.Suite] = {"arm": (trial, ledger.grid(CASES, 5))}


def report() -> None:
    lines = [
        {
            "source": case,
            "adopted": f"{sum(row['adopted'] for row in rows):.0f}",
            "episodes to a tenth": ", ".join(f"{row['tenth']:.0f}" for row in rows),
            "to a proof": ", ".join(f"{row['proof']:.0f}" for row in rows),
            "worst episode": f"{max(row['worst_cost_ratio'] for row in rows):.2f}",
            "deployed": f"{max(row['deployed_cost_ratio'] for row in rows):.2g}",
            "failures": f"{sum(row['failures'] for row in rows):.0f}",
        }
        for case, rows in ledger.by_case("transfer_arm", SUITES["arm"]).items()
    ]
    print(ledger.table(lines))


if __name__ == "__main__":
    logging.disable()
    ledger.main(__doc__, "transfer", SUITES, report)
