"""The graph in lockstep: its rate beside four bare rclpy nodes, and its start-up.

python -m benchmarks.graph_speed [--rounds 3] [--steps 3000]
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.graph_lab import Lab, full_run, rows, wait_until

BARE = Path(__file__).with_name("bare_nodes.py")
METHODS = ("guided", "prsrl")
CASES = 49_735
TIMED_EPISODES = 2


def bare(lab: Lab, steps: int) -> float:
    for role in ("case_base", "monitor", "learner"):
        lab.script(BARE, role, steps)
    plant = lab.script(BARE, "plant", steps)
    plant.wait()
    return float(plant.output.split()[-1])


def ours(lab: Lab, prepared: Path) -> float:
    """The rate after a first episode, updates and checkpoints included."""
    folder = shutil.copytree(prepared, lab.folder / "run")
    lab.launch(resume="run", episodes=1000)

    def reached(episode: int) -> float:
        wait_until(lambda: len(rows(folder)) >= episode, f"episode {episode}", timeout=150)
        return time.perf_counter()

    started = reached(1)
    seconds = reached(1 + TIMED_EPISODES) - started
    return sum(int(row["steps"]) for row in rows(folder)[1 : 1 + TIMED_EPISODES]) / seconds


def start_up(lab: Lab) -> float:
    """From the command to the end of a first episode of one step."""
    started = time.perf_counter()
    lab.launch(steps=1).wait_for("episode 1/")
    return time.perf_counter() - started


def measure(runs: Path, rounds: int, steps: int) -> None:
    trials = {"bare": (bare, steps)} | {method: (ours, runs / method) for method in METHODS}
    for method in METHODS:
        if not (runs / method).exists():
            full_run(runs / method, CASES, method, steps=steps)
    results: dict[str, list[float]] = {}
    for _ in range(rounds):
        for name, (trial, *arguments) in (trials | {"start-up": (start_up,)}).items():
            with tempfile.TemporaryDirectory() as folder, Lab(folder, show=False) as lab:
                results.setdefault(name, []).append(trial(lab, *arguments))
    for name, values in results.items():
        median = statistics.median(values)
        ratio = median / statistics.median(results["bare"])
        unit = f"steps/s, {ratio:.2f} times the bare nodes" if name in trials else "s"
        print(f"{name:<10}{median:.4g} ({min(values):.4g} to {max(values):.4g}) {unit}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=3000, help="of an episode")
    parser.add_argument("--runs", type=Path, help="keep the prepared runs here, or reuse them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(arguments.runs or Path(folder), arguments.rounds, arguments.steps)


if __name__ == "__main__":
    main()
