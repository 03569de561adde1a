"""The three recipes over ROS 2 in real time: five minutes of learning, on one arming.

python -m benchmarks.stacks [nav2_base control_arm mavros_drone] [--seed 1] [--fast] [NAME:=VALUE]

The error is the stand-in's true one, while the learner still explores. The controller's is from the
same minute of the same seed, driving alone. With --fast there is no graph, and it takes seconds.
"""

import argparse
import math
import re
import tempfile
from collections import Counter, deque
from statistics import fmean
from typing import NamedTuple

from benchmarks.graph_lab import Lab, Probe, rows, wait_until

# isort: split
from fast_run import FastRun
from recipes import NAMES, Recipe

REPORT_SEC, REPORTS_IN_MINUTE = 10, 6


class Trial(NamedTuple):
    reports: list[str]  # the stand-in's
    failures: int
    disarmings: list[str]
    reasons: list[str]


def live(recipe: Recipe, seed: int, count: int, settings: dict[str, str]) -> Trial:
    limit_sec = count * REPORT_SEC + 60
    with tempfile.TemporaryDirectory() as folder, Lab(folder, limit_sec, show=False) as lab:
        settings = {"out": f"{folder}/run", "episodes": "1000"} | settings
        with Probe(lab) as probe:
            decisions = probe.decisions()
            robot = recipe.start(lab, seed=seed)
            run = lab.launch("hardware", config=recipe.file, armed=True, **settings)
            wait_until(lambda: robot.output.count("RMS") >= count, "the reports", limit_sec)
        run.ctrl_c()
        run.wait()
        return Trial(
            re.findall(r"\d+ s: tracking.*", robot.output)[:count],
            sum(int(row["failed"]) for row in rows(settings["out"])),
            re.findall("disarmed.*", run.output),
            [decision.reason for decision in decisions.all],
        )


def fast(recipe: Recipe, seed: int, count: int, settings: dict[str, str]) -> Trial:
    run, reports = FastRun(recipe, recipe.stand_in(seed), episodes=1000, **settings), []
    for _ in range(count):
        run.go_on(REPORT_SEC)
        reports.append(run.robot.report())
    failures, latch = sum(row.failed for row in run.checkpoint.rows), run.arbiter.latch
    return Trial(reports, failures, [latch] if latch else [], [v.reason for v in run.verdicts])


def alone(recipe: Recipe, seed: int, count: int) -> list[str]:
    robot, reports = recipe.stand_in(seed), []
    for _ in range(count):
        deque(recipe.alone(robot, REPORT_SEC), maxlen=0)
        reports.append(robot.report())
    return reports


def rms(reports: list[str]) -> float:
    errors = map(float, re.findall(r"error (\S+)", " ".join(reports)))
    return math.sqrt(fmean(error**2 for error in errors if not math.isnan(error)))


def show(trial: Trial, controllers: list[str]) -> None:
    for start in range(0, len(controllers), REPORTS_IN_MINUTE):
        minute = slice(start, start + REPORTS_IN_MINUTE)
        ours, its = rms(trial.reports[minute]), rms(controllers[minute])
        number = minute.stop // REPORTS_IN_MINUTE
        print(f"  minute {number}: {ours:.4f} / {its:.4f} = {ours / its:.2f}")
    print(f"  with us: {trial.reports[-1]}\n  alone:   {controllers[-1]}")
    print(f"  {trial.failures} failures, disarmed {len(trial.disarmings)} times", *trial.disarmings)
    print("  reasons:", dict(Counter(trial.reasons)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="STAND_IN or NAME:=VALUE")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--fast", action="store_true")
    arguments = parser.parse_intermixed_args()
    settings = dict(word.split(":=") for word in arguments.words if ":=" in word)
    seed, count = arguments.seed, arguments.seconds // REPORT_SEC
    for name in [word for word in arguments.words if ":=" not in word] or NAMES:
        print(f"{name}, seed {seed}", flush=True)
        trial = (fast if arguments.fast else live)(Recipe(name), seed, count, settings)
        show(trial, alone(Recipe(name), seed, count))


if __name__ == "__main__":
    main()
