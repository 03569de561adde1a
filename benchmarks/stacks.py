"""The three recipes over ROS 2: five minutes of learning, then one of deployment.

python -m benchmarks.stacks [nav2_base control_arm mavros_drone] [--seed 1] [--fast] [NAME:=VALUE]

Each error is the stand-in's true one, beside its controller's alone in the same minute of the same
seed. The deployment has another seed. It runs in real time, unless use_sim_time:=true. With --fast
there is no graph, and it takes seconds.
"""

import argparse
import math
import re
import tempfile
from collections import Counter, deque
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from benchmarks.graph_lab import Lab, Probe, rows, wait_until

# isort: split
from fast_run import FastRun
from recipes import NAMES, Recipe

REPORT_SEC, MINUTE = 10, 6  # in reports
DEPLOYED = 1 + MINUTE  # the run is still starting during the first


class Trial(NamedTuple):
    reports: list[str]  # the stand-in's
    failures: int
    disarmings: list[str]
    reasons: list[str]


def live(recipe: Recipe, stages: list[tuple[int, int]], settings: dict) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory() as folder:
        settings = {"config": recipe.file, "out": f"{folder}/run"} | settings
        for seed, count in stages:
            yield _live(recipe, seed, count, settings, folder)
            clock = {"use_sim_time": settings.get("use_sim_time", False)}
            settings = {"deploy": settings["out"], "out": f"{settings['out']}-deployed"} | clock


def _live(recipe: Recipe, seed: int, count: int, settings: dict, folder: str) -> Trial:
    limit_sec = 1.5 * count * REPORT_SEC + 60
    with Lab(folder, limit_sec, show=False) as lab:
        with Probe(lab) as probe:
            decisions = probe.decisions()
            robot = recipe.start(lab, settings.get("use_sim_time", False), seed=seed)
            run = lab.launch("hardware", armed=True, episodes=1000, **settings)
            wait_until(lambda: robot.output.count("RMS") >= count, "the reports", limit_sec)
        run.ctrl_c()
        run.wait()
        return Trial(
            re.findall(r"\d+ s: tracking.*", robot.output)[:count],
            sum(int(row["failed"]) for row in rows(settings["out"])),
            re.findall("disarmed.*", run.output),
            [decision.reason for decision in decisions.all],
        )


def fast(recipe: Recipe, stages: list[tuple[int, int]], settings: dict) -> Iterator[Trial]:
    knowledge = None
    for seed, count in stages:
        run, reports = FastRun(recipe, recipe.stand_in(seed), knowledge, **settings), []
        for _ in range(count):
            run.go_on(REPORT_SEC)
            reports.append(run.robot.report())
        knowledge, latch = run.checkpoint.knowledge, run.arbiter.latch
        failures = sum(row.failed for row in run.checkpoint.rows)
        yield Trial(reports, failures, [latch] if latch else [], [v.reason for v in run.verdicts])


def alone(recipe: Recipe, seed: int, count: int) -> list[str]:
    robot, reports = recipe.stand_in(seed), []
    for _ in range(count):
        deque(recipe.alone(robot, REPORT_SEC), maxlen=0)
        reports.append(robot.report())
    return reports


def rms(reports: list[str]) -> float:
    errors = map(float, re.findall(r"error (\S+)", " ".join(reports)))
    return math.sqrt(fmean(error**2 for error in errors if not math.isnan(error)))


def show(title: str, trial: Trial, controllers: list[str]) -> None:
    print(f"  {title}")
    for start in range(len(controllers) % MINUTE, len(controllers), MINUTE):
        ours, its = (
            rms(reports[start : start + MINUTE]) for reports in (trial.reports, controllers)
        )
        end_sec = (start + MINUTE) * REPORT_SEC
        print(f"    until {end_sec} s: {ours:.4f} / {its:.4f} = {ours / its:.2f}")
    if goals := trial.reports[-1].partition("RMS, ")[2]:
        print(f"    {goals}; alone, {controllers[-1].partition('RMS, ')[2]}")
    print(
        f"    {trial.failures} failures, disarmed {len(trial.disarmings)} times", *trial.disarmings
    )
    print("    reasons:", dict(Counter(trial.reasons)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="STAND_IN or NAME:=VALUE")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--fast", action="store_true")
    arguments = parser.parse_intermixed_args()
    settings = dict(word.split(":=") for word in arguments.words if ":=" in word)
    stages = [(arguments.seed, arguments.seconds // REPORT_SEC), (arguments.seed + 1000, DEPLOYED)]
    for name in [word for word in arguments.words if ":=" not in word] or NAMES:
        print(f"{name}, seed {arguments.seed}", flush=True)
        trials = (fast if arguments.fast else live)(Recipe(name), stages, settings)
        for title, stage, trial in zip(("learning", "deployed"), stages, trials, strict=True):
            show(title, trial, alone(Recipe(name), *stage))


if __name__ == "__main__":
    main()
