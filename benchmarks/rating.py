"""The suite's base, with a scripted person's ratings as its only reward.

python -m benchmarks.rating base [--part I/N]    run what is not on file yet
python -m benchmarks.rating                      print the table
Errors are RMS distances from the line that the person wants.
"""

import logging
import tempfile
from collections import Counter
from typing import NamedTuple

import numpy as np

import prsrl_ros
from benchmarks import ledger
from benchmarks.suite.flying import EVALUATION, learner_on, seeds_of
from benchmarks.suite.plants import Base
from prsrl_ros.learning.supervisor.events import PROVED

EPISODES = 60  # of 30 s
GLANCE_SEC = 1.0, 2.0  # from one to the next
LATE_SEC = 0.2, 0.8
NEAR = 0.03  # m
SLOWEST = 0.3  # m/s, or it could please by standing still


class Case(NamedTuple):
    aim: float = 0.0  # m to the left of the path
    wrong: float = 0.1  # of the presses


CASES = {
    "on the path": Case(),
    "beside it": Case(aim=0.05),  # which steadying the base cannot achieve by itself
    "at random": Case(wrong=0.5),
}


class Person:
    """Glances at the base now and then, and soon after says whether it was on its line."""

    def __init__(self, seed: int, case: Case) -> None:
        self._rng, self._aim, self._wrong = np.random.default_rng([seed, 1]), case.aim, case.wrong
        self._glance_sec = self._rng.uniform(0, GLANCE_SEC[0])
        self._press_sec, self._press = np.inf, 0

    def rate(self, state: np.ndarray, now_sec: float) -> int:
        if now_sec >= self._glance_sec:
            good = abs(state[0] - self._aim) < NEAR and state[2] > SLOWEST
            self._press = 1 if good != (self._rng.random() < self._wrong) else -1
            self._press_sec = now_sec + self._rng.uniform(*LATE_SEC)
            self._glance_sec += self._rng.uniform(*GLANCE_SEC)
        if now_sec < self._press_sec:
            return 0
        self._press_sec = np.inf
        return self._press


def drive(learner: prsrl_ros.Learner | None, seed: int, case: Case, rated: bool = False) -> Counter:
    """Sums over one episode; with no learner, the teacher's. The reward is never passed on."""
    base, sums, person = BASE, Counter(), Person(seed, case)
    state = base.reset(seed)
    action = learner.start(state) if learner else base.advice
    while True:
        state, _, failed, ended = base.step(action)
        rating = person.rate(state, base.k * base.dt) if rated else 0
        sums.update(steps=1, failures=failed, presses=abs(rating))
        sums.update(squares=(base.errors()[0] - case.aim) ** 2, speeds=base.speeds[0])
        if learner and rating:
            learner.rate(rating)
        if ended:
            break
        action = learner.step(state, 0.0) if learner else base.advice
    if learner:
        learner.finish(state, 0.0, failed=failed)
    return sums


def measure(name: str, seed: int) -> dict[str, float]:
    """Learn for 30 minutes, then deploy on ten unseen paths, where nobody rates."""
    case, paths = CASES[name], seeds_of(seed, EPISODES)
    with tempfile.TemporaryDirectory() as folder:
        with learner_on(BASE, seed=seed, rating="alone", out=f"{folder}/run") as learner:
            learning = [drive(learner, x, case, rated=True) for x in paths]
        proofs = [episode for episode, event in learner.events if event.kind == PROVED]
        with learner_on(BASE, deploy=f"{folder}/run") as learner:
            deployed = [drive(learner, x, case) for x in EVALUATION]
    beside, teacher = ([drive(None, x, case) for x in seeds] for seeds in (paths, EVALUATION))
    return {
        "teacher_cm": _error_cm(teacher),
        "deployed_cm": _error_cm(deployed),
        "teacher_speed": _mean(teacher, "speeds"),
        "deployed_speed": _mean(deployed, "speeds"),
        "failures": sum(sums["failures"] for sums in learning + deployed),
        "first_proof_min": min(proofs, default=np.inf) * BASE.steps * BASE.dt / 60,
        "presses_per_sec": _mean(learning, "presses") / BASE.dt,
        "learning_cm": _error_cm(learning),
        "worst_episode_cm": max(_error_cm([sums]) for sums in learning),
        "teacher_worst_cm": max(_error_cm([sums]) for sums in beside),
    }


def _mean(episodes: list[Counter], name: str) -> float:
    return sum(sums[name] for sums in episodes) / sum(sums["steps"] for sums in episodes)


def _error_cm(episodes: list[Counter]) -> float:
    return 100 * _mean(episodes, "squares") ** 0.5


def report() -> None:
    lines = []
    for case, rows in ledger.by_case("rating_base", SUITES["base"]).items():
        columns = {name: [row[name] for row in rows] for name in list(rows[0])[2:]}
        spans = {name: f"{min(x):.3g} to {max(x):.3g}" for name, x in columns.items()}
        lines.append({"person": case, "seeds": len(rows)} | spans)
    print(ledger.table(lines))


BASE = Base()
SUITES = {"base": (measure, ledger.grid(CASES, 5))}

if __name__ == "__main__":
    logging.disable()
    ledger.main(__doc__, "rating", SUITES, report)
