"""The guided method on the helicopter and the business plant.

    python -m benchmarks.learning SUITE... [--part I/N]    run what is not on file yet
    python -m benchmarks.learning                          print the tables of docs/results.md

Evaluation is with exploration off and the gate on, on episodes that learning never saw.
"""

import time
from statistics import fmean

import numpy as np

from benchmarks import ledger
from benchmarks.ledger import by_case, grid, saved_rows, table
from prsrl_ros import training
from prsrl_ros.settings import DECLARED
from prsrl_ros.settings.resolve import resolve

FILES = "scales limits_low limits_high soft_low soft_high sigma theta k eta roughness"
BARE = {name: DECLARED[name].default for name in FILES.split()}

# Mean returns over 6000 steps of the neural controllers evolved for each wind by Koppejan and
# Whiteson's method. That for 2009/0 leaves out one bad episode of fifty.
EVOLVED = {
    f"{year}/{index}": value
    for year, values in {
        2008: (-167, -148, -93, -130, -162, -121, -141, -117, -137, -110),
        2009: (-188, -232, -162, -158, -238, -215, -176, -207, -303, -225),
    }.items()
    for index, value in enumerate(values)
}


def built_in(plant, bare=False, **settings):
    resolved = resolve({"plant": plant, "method": "guided", **settings})
    return training.in_process(resolved.changed(**BARE) if bare else resolved)


def flown(problem):
    """The return of the evaluation, all the failures, and the CPU time of the slowest episode."""
    times = [time.process_time()]
    for last in training.episodes(problem):  # noqa: B007
        times.append(time.process_time())
    long = {"episodes": 1, "steps": 6000}
    evaluation = {"episodes": 10} if problem.settings.plant == "business" else long
    evaluated = training.evaluate_checkpoint(problem, last, **evaluation)
    return (
        fmean(row.total_reward for row in evaluated),
        sum(row.failed for row in last.rows + evaluated),
        max(np.diff(times[1:])),
    )


def measured(case, seed, bare=False):
    """`case` is a wind, a teacher of the helicopter's, or `business`."""
    settings = {} if case == "business" else {"wind" if case in EVOLVED else "teacher": case}
    problem = built_in("helicopter" if settings else case, bare, seed=seed, **settings)
    row = dict(zip(("evaluated", "failures", "slowest_sec"), flown(problem), strict=True))
    teacher, failures, _ = flown(problem.changed(method="teacher"))
    return row | {"teacher": teacher, "teacher_failures": failures}


SUITES = {
    "winds": (measured, grid(EVOLVED, 1) + grid(["2009/1"], 5)[1:]),
    "business": (measured, grid(["business"], 5)),
    "bare": (
        lambda case, seed: measured(case, seed, bare=True),
        grid([wind for wind in EVOLVED if "2009" in wind], 1) + grid(["business"], 5),
    ),
    "poor": (measured, grid(["poor", "very_poor"], 3)),
}


def line(case, rows):
    returns = [row["evaluated"] for row in rows]
    failures = (sum(row[name] for row in rows) for name in ("failures", "teacher_failures"))
    return {
        "case": case,
        "runs": len(rows),
        "mean return": f"{fmean(returns):,.0f}",
        "worst": f"{min(returns):,.0f}",
        "teacher": f"{fmean(row['teacher'] for row in rows):,.0f}",
        "evolved": EVOLVED.get(case, ""),
        "failures (teacher's)": "{:.0f} ({:.0f})".format(*failures),
        "slowest update, s": f"{max(row['slowest_sec'] for row in rows):.1f}",
    }


def report():
    for suite in filter(lambda suite: saved_rows(f"learning_{suite}"), SUITES):
        groups = by_case(f"learning_{suite}", SUITES[suite])
        print(f"{suite}\n\n{table([line(*group) for group in groups.items()])}\n")


if __name__ == "__main__":
    ledger.main(__doc__, "learning", SUITES, report)
