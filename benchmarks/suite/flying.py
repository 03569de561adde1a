"""Learning and deploying on a plant of the suite, through the public API alone."""

import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

import prsrl_ros
from benchmarks.suite.plants import Plant

EVALUATION = range(10**6, 10**6 + 10)


class Flight(NamedTuple):
    total: float
    failed: bool
    roughness: float  # the RMS change of the command in a step, as a share of its range


def fly(plant: Plant, learner: prsrl_ros.Learner | None, seed: int) -> Flight:
    """One episode; with no learner, the teacher's."""
    state = plant.reset(seed)
    actions, total = [learner.start(state) if learner else plant.advice], 0.0
    while True:
        state, reward, failed, ended = plant.step(actions[-1])
        total += reward
        if ended:
            break
        actions.append(learner.step(state, reward) if learner else plant.advice)
    if learner:
        learner.finish(state, reward, failed=failed)
    changes = np.diff(actions, axis=0) / (plant.high - plant.low)
    return Flight(total, failed, float(np.sqrt(np.mean(changes**2))))


def flights(plant: Plant, learner: prsrl_ros.Learner | None, seeds: Iterable[int]) -> np.ndarray:
    """A row for each episode, with the columns of `Flight`."""
    return np.array([fly(plant, learner, seed) for seed in seeds])


@contextmanager
def learner_on(plant: Plant, **settings: Any) -> Iterator[prsrl_ros.Learner]:
    """It is told the action bounds, and hears the plant's own controller."""
    learner = prsrl_ros.Learner(
        lambda _: plant.advice,
        state_size=len(plant.reset(0)),
        action_low=plant.low,
        action_high=plant.high,
        period_sec=plant.dt,
        **settings,
    )
    try:
        yield learner
    finally:
        learner.close()


def seeds_of(run: int, episodes: int, after: int = 0) -> range:
    return range(1000 * run + after, 1000 * run + after + episodes)


def measure(plant: Plant, episodes: int, seed: int) -> dict[str, float]:
    """Learn, then deploy on ten unseen episodes; and the teacher alone on the same seeds."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        with learner_on(plant, seed=seed, out=f"{folder}/run") as learner:
            learning = flights(plant, learner, seeds_of(seed, episodes))
        cpu_sec = time.process_time() - began
        with learner_on(plant, deploy=f"{folder}/run") as learner:
            deployed = flights(plant, learner, EVALUATION)
    beside, teacher = (flights(plant, None, x) for x in (seeds_of(seed, episodes), EVALUATION))
    return {
        "episodes": episodes,
        "teacher": teacher[:, 0].mean(),
        "deployed": deployed[:, 0].mean(),
        "failures": learning[:, 1].sum() + deployed[:, 1].sum(),
        "teacher_failures": beside[:, 1].sum() + teacher[:, 1].sum(),
        "while_learning": learning[:, 0].mean(),
        "teacher_meanwhile": beside[:, 0].mean(),
        "worst_episode": learning[:, 0].min(),
        "teacher_worst": beside[:, 0].min(),
        "roughness_ratio": deployed[:, 2].mean() / teacher[:, 2].mean(),
        "cpu_sec": cpu_sec,
    }


def harms(row: dict[str, float]) -> list[str]:
    """In which ways a run did worse than its teacher."""
    size = abs(row["teacher_meanwhile"])
    found = {
        "failures": row["failures"] > row["teacher_failures"],
        "deployed": row["deployed"] < row["teacher"] - 0.02 * abs(row["teacher"]),
        "mean": row["while_learning"] < row["teacher_meanwhile"] - 0.1 * size,
        "worst": row["worst_episode"] < row["teacher_worst"] - 0.5 * size,
        "rough": row["roughness_ratio"] > 3,
    }
    return [name for name, harmed in found.items() if harmed]
