"""How well and how safely the guided method learns. Every run is a row of a CSV file.

    python benchmarks/learning.py SUITE [--part I/N]    run a suite, or a part; the same resumes
    python benchmarks/learning_report.py                the tables of docs/results.md

Evaluation is with exploration off and the gate on, on episodes that learning never saw.
"""

import argparse
import csv
import statistics
import time
from pathlib import Path

import numpy as np

from prsrl_ros import training
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.plants.gym_plant import GymPlant
from prsrl_ros.plants.helicopter import random_wind
from prsrl_ros.settings.resolve import resolve

RESULTS = Path(__file__).parent / "results"
LONG_FLIGHT = {"episodes": 1, "steps": 6000}
BARE = dict.fromkeys(("scales", "limits_low", "limits_high", "soft_low", "soft_high"), ()) | {
    "sigma": None,
    "theta": None,
    "k": 6.0,
}


def built_in(plant, bare=False, **settings):
    resolved = resolve({"plant": plant, "method": "guided", **settings})
    return training.in_process(resolved.changed(**BARE) if bare else resolved)


def gym_task(name, seed):
    from gym_tasks import TASKS

    task = TASKS[name]
    settings = resolve({"plant": "gym", "episodes": 60, "steps": 300, "seed": seed})
    return make_problem(settings, lambda _: GymPlant(task.env(), task.failure), task.teacher)


def mean_return(rows):
    return round(statistics.fmean(row.total_reward for row in rows), 2)


def measured(problem, evaluation, every=None, with_teacher=False):
    """Learn, evaluating at the end and `every` so many episodes."""
    curve, started = [], time.process_time()
    for last in training.episodes(problem):
        if every and last.episode % every == 0:
            curve.append(mean_return(training.evaluate_checkpoint(problem, last, **evaluation)))
    cpu_sec = time.process_time() - started
    evaluated = training.evaluate_checkpoint(problem, last, **evaluation)
    row = {
        "episodes": last.episode,
        "failures": sum(row.failed for row in last.rows),
        "evaluated": mean_return(evaluated),
        "evaluated_failures": sum(row.failed for row in evaluated),
        "teacher_share": round(statistics.fmean(row.teacher_share for row in evaluated), 4),
        "cpu_sec": round(cpu_sec, 1),
    }
    if every:
        row["curve"] = " ".join(map(str, curve))
    if with_teacher:
        alone = problem.changed(method="teacher")
        *_, flown = training.episodes(alone)
        row["teacher_failures"] = sum(row.failed for row in flown.rows)
        row["teacher"] = mean_return(training.evaluate_checkpoint(alone, flown, **evaluation))
    return row


def winds(wind, seed):
    return measured(built_in("helicopter", wind=wind, seed=seed), LONG_FLIGHT)


def long_runs(wind, seed):
    problem = built_in("helicopter", wind=wind, seed=seed, episodes=100, steps=6000)
    return measured(problem, LONG_FLIGHT, every=10)


def random_winds(year, seed):
    wind = random_wind(np.random.default_rng(seed), int(year))
    row = measured(built_in("helicopter", wind=list(wind), seed=seed), LONG_FLIGHT)
    return row | {"wind": " ".join(f"{number:.4f}" for number in wind)}


def business(_, seed):
    return measured(built_in("business", seed=seed), {"episodes": 10}, 50, with_teacher=True)


def gym(name, seed):
    return measured(gym_task(name, seed), {"episodes": 20}, with_teacher=True)


def bare(case, seed):
    if case == "business":
        return measured(built_in(case, bare=True, seed=seed), {"episodes": 10})
    return measured(built_in("helicopter", bare=True, wind=case, seed=seed), LONG_FLIGHT)


def poor_teachers(teacher, seed):
    problem = built_in("helicopter", teacher=teacher, seed=seed)
    return measured(problem, LONG_FLIGHT, with_teacher=True)


def grid(cases, seeds):
    return [(case, seed) for seed in range(seeds) for case in cases]


SUITES = {
    "winds": (
        winds,
        grid([f"2008/{i}" for i in range(10)], 3) + grid([f"2009/{i}" for i in range(10)], 10),
    ),
    "long": (long_runs, grid(["2009/1", "2009/6", "2009/8"], 3)),
    "random": (random_winds, grid(["2009"], 30)),
    "business": (business, grid(["business"], 20)),
    "gym": (gym, grid(["servo", "swimmer", "car", "pendulum", "reacher", "lander"], 5)),
    "bare": (bare, grid(["2009/1", "2009/6", "2009/9", "business"], 2)),
    "poor": (poor_teachers, grid(["poor", "very_poor"], 3)),
}


def results_file(suite):
    return RESULTS / f"learning_{suite}.csv"


def saved_rows(suite):
    path = results_file(suite)
    return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--part", default="1/1", help="I/N: every Nth run, from the Ith")
    arguments = parser.parse_args()
    run, jobs = SUITES[arguments.suite]
    part, parts = map(int, arguments.part.split("/"))
    done = {(row["case"], int(row["seed"])) for row in saved_rows(arguments.suite)}
    for case, seed in jobs[part - 1 :: parts]:
        if (case, seed) not in done:
            row = {"case": case, "seed": seed} | run(case, seed)
            with results_file(arguments.suite).open("a") as file:
                writer = csv.DictWriter(file, row, lineterminator="\n")
                if not file.tell():
                    writer.writeheader()
                writer.writerow(row)
            print(*row.values(), flush=True)


if __name__ == "__main__":
    main()
