"""The graph in lockstep: its rate beside four bare rclpy nodes, its memory and its start-up.

python -m benchmarks.graph_speed
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.graph_lab import Lab, full_run, members, rows, wait_until

BARE = Path(__file__).with_name("bare_nodes.py")
CASES = 49_735
STEPS = 3000


def bare(lab: Lab) -> dict[str, float]:
    for role in ("case_base", "monitor", "learner"):
        lab.script(BARE, role, STEPS)
    plant = lab.script(BARE, "plant", STEPS)
    plant.wait()
    return {"steps/s": float(plant.output.split()[-1])}


def ours(lab: Lab, *, skip: int, timed: int, **settings: object) -> dict[str, float]:
    """The rate over `timed` episodes after `skip`, updates and checkpoints included."""
    folder = lab.folder / "run"
    run = lab.launch(**settings, episodes=1000, out=folder)

    def reached(episode: int) -> float:
        wait_until(lambda: len(rows(folder)) >= episode, f"episode {episode}", timeout=150)
        return time.perf_counter()

    started = reached(skip)
    seconds = reached(skip + timed) - started
    steps = sum(int(row["steps"]) for row in rows(folder)[skip : skip + timed])
    memory = {name: process.memory_info().rss / 1e6 for name, process in members(run).items()}
    return {"steps/s": steps / seconds, "largest process, MB": max(memory.values())}


def full(lab: Lab) -> dict[str, float]:
    full_run(lab.folder / "run", CASES, "prsrl", steps=STEPS)
    return ours(lab, skip=1, timed=2, resume="run")


def start_up(lab: Lab) -> dict[str, float]:
    """From the command to the end of a first episode of one step."""
    started = time.perf_counter()
    lab.launch(steps=1).wait_for("episode 1/")
    return {"seconds": time.perf_counter() - started}


def command_help(_: Lab) -> dict[str, float]:
    started = time.perf_counter()
    subprocess.run(
        [Path(sys.executable).with_name("prsrl"), "--help"], check=True, capture_output=True
    )
    return {"seconds": time.perf_counter() - started}


TRIALS: dict[str, Callable[[Lab], dict[str, float]]] = {
    "bare": bare,
    "prsrl": full,
    "guided": partial(ours, skip=7, timed=2, steps=STEPS),
    "demo": partial(ours, skip=1, timed=19, steps=600),
    "start-up": start_up,
    "help": command_help,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    results: dict[tuple[str, str], list[float]] = {}
    for _ in range(arguments.rounds):
        for name in arguments.only:
            with tempfile.TemporaryDirectory() as folder, Lab(folder, show=False) as lab:
                for figure, value in TRIALS[name](lab).items():
                    results.setdefault((name, figure), []).append(value)
    floor = results.get(("bare", "steps/s"))
    for (name, figure), values in results.items():
        median = statistics.median(values)
        ratio = f"  {median / statistics.median(floor):.2f} x bare" if floor else ""
        spread = f"({min(values):.4g} to {max(values):.4g})"
        print(f"{name:<14}{figure:<21}{median:<8.4g}{spread}{ratio * (figure == 'steps/s')}")


if __name__ == "__main__":
    main()
