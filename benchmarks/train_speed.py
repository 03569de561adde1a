"""How fast `prsrl train` flies the helicopter, and how the case base scales.

    python benchmarks/train_speed.py

Every case comes from a flight that is made here. Times are CPU time, the median of several rounds.
The exit status is 1 if a figure misses its target.
"""

import multiprocessing
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from prsrl_ros.learning.case_base import CaseBase
from prsrl_ros.learning.experience import Array
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.plants.simulation import Simulation
from prsrl_ros.runs.checkpoint import Checkpoint, Checkpoints
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.runs.lifecycle import open_run
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import Pilot, episodes, in_process, keep, train

ROUNDS = 7
STEPS = 6000
RATE_TARGETS = {5_000: 25_000, 49_735: 15_000}  # steps a second, by the number of cases
SMALL, LARGE = 50_000, 500_000


class Figure(NamedTuple):
    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def missed(self) -> bool:
        return not (self.at_least or 0) <= self.value <= (self.at_most or np.inf)

    def __str__(self) -> str:
        target = f"at least {self.at_least:,}" if self.at_least else ""
        target += f"at most {self.at_most:,}" if self.at_most else ""
        value = f"{self.value:,.{0 if self.value >= 100 else 2}f}"
        return f"{self.name:<66}{value:>8}  {target}{'  MISSED' * self.missed}"


def helicopter(**settings: object) -> Problem:
    paper = {"plant": "helicopter", "method": "prsrl", "steps": STEPS, "episodes": 1000}
    return in_process(resolve(paper | settings))


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def with_cases(size: int) -> Checkpoint:
    """A run whose base is full. The uniform gate and an open tolerance fill it quickly."""
    problem = helicopter(eta=size, gate="sigmoid,uniform", ask_share=0.9, tolerance=100)
    return next(after for after in episodes(problem) if after.last_row.cases == size)


def flight_rate(problem: Problem, checkpoint: Checkpoint) -> float:
    """Steps a second between updates, in the loop that `prsrl train` runs."""
    simulation = Simulation(problem.make_plant(), problem.settings)
    pilot = Pilot(problem, checkpoint.knowledge.policy)
    rates = []
    for episode in range(ROUNDS):
        spent = seconds(partial(pilot.fly, simulation, 1000 + episode))
        rates.append(simulation.result().steps / spent)
    return statistics.median(rates)


def whole_rate(problem: Problem, scratch: Path) -> float:
    """Steps a second of a whole run, with its updates, checkpoints and report."""
    settings = problem.settings.changed(out=scratch / problem.settings.method)
    start = time.process_time()
    rows = train(settings).rows()
    return sum(row.steps for row in rows) / (time.process_time() - start)


def query_times(bases: list[CaseBase], states: Array) -> list[float]:
    """Microseconds for each base. They take turns, so a change of load hits all alike."""

    def ask(cases: CaseBase) -> None:
        for state in states:
            cases.nearest(state)

    rounds = [[seconds(partial(ask, cases)) for cases in bases] for _ in range(ROUNDS)]
    return [1e6 * spent / len(states) for spent in np.median(rounds, axis=0)]


def peak_bytes() -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])


def peaks(folder: RunFolder) -> list[int]:
    """In a new process, the peak memory beyond start-up: when flying a base, and when learning."""
    train(helicopter(episodes=2, out=folder.path.with_name("warm-up")).settings)
    start_up = peak_bytes()
    problem = in_process(resolve({"resume": folder.path}))
    flight_rate(problem, Checkpoints(problem).load(folder.checkpoint))
    flying = peak_bytes()
    train(problem.settings.changed(episodes=folder.rows()[-1].episode + 3))
    return [flying - start_up, peak_bytes() - start_up]


def rates(scratch: Path) -> Iterator[Figure]:
    for size, target in RATE_TARGETS.items():
        rate = flight_rate(helicopter(), with_cases(size))
        yield Figure(f"prsrl, {size:,} cases: steps/s between updates", rate, at_least=target)
    yield Figure("prsrl, 20 episodes: steps/s in all", whole_rate(helicopter(episodes=20), scratch))

    default = in_process(resolve({"plant": "helicopter", "method": "guided"}))
    yield Figure("guided, the default run: steps/s in all", whole_rate(default, scratch))
    learned = Checkpoints(default).load(scratch / "guided" / "checkpoint.npz")
    rate = flight_rate(default.changed(steps=STEPS), learned)
    yield Figure(f"guided, {learned.last_row.cases:,} cases: steps/s between updates", rate)


def scaling(scratch: Path) -> Iterator[Figure]:
    problem = helicopter()
    large = with_cases(LARGE)
    cases = large.knowledge.policy.cases
    arrays = {name: getattr(cases, name) for name in ("states", "actions", "values", "uses")}
    oldest = replace(cases, **{name: array[:SMALL] for name, array in arrays.items()})

    simulation = Simulation(problem.make_plant(), problem.settings)
    states = Pilot(problem, large.knowledge.policy).fly(simulation, 1000).states
    small_time, large_time = query_times([oldest, cases], states)
    yield Figure(f"a query at {SMALL:,} cases: microseconds", small_time)
    yield Figure(f"a query at {LARGE:,} cases: microseconds", large_time)
    yield Figure("  their ratio", large_time / small_time, at_most=4)

    with open_run(problem.changed(eta=LARGE, tolerance=100, out=scratch / "large")) as (folder, _):
        keep(Checkpoints(problem), folder, large)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        flying, learning = pool.submit(peaks, folder).result()
    size = sum(array.nbytes for array in arrays.values())
    yield Figure(f"the arrays of {LARGE:,} cases: MB", size / 1e6)
    yield Figure("  peak memory to load, index and fly them: times that", flying / size, at_most=2)
    yield Figure("  peak memory to resume and update them three times: times that", learning / size)


def main() -> int:
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        for part in (rates, scaling):
            for figure in part(Path(scratch)):
                print(figure, flush=True)
                missed |= figure.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
