"""What the graph's benchmarks share: the tests' process harness, a full case base, and meters."""

import os
import re
import sys
import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from prsrl_interfaces.msg import Decision
from prsrl_ros.runs.checkpoint import Checkpoints
from prsrl_ros.runs.lifecycle import open_run
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import episodes, in_process

sys.path.append(str(Path(__file__).resolve().parents[1] / "test"))

from graph_harness import Lab, Process, rows, wait_until
from graph_probe import Probe

__all__ = ["Lab", "Probe", "Process", "full_run", "members", "rows", "wait_until"]

LATE = ("learner_late", "teacher_late", "invalid_observation")
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"


def full_run(folder: Path, cases: int, method: str, **settings: object) -> None:
    """A helicopter run to resume, with `cases` states of real flights at most."""
    problem = in_process(resolve({"method": method, "eta": cases, "out": folder, **settings}))
    if method == "guided":
        *_, last = episodes(problem.changed(episodes=12))
        knowledge = last.knowledge
    else:  # with almost no radius, every state is new
        gathering = problem.changed(theta=1e-9, tolerance=1e3, steps=6000)
        *_, last = episodes(gathering.changed(episodes=cases // 6000 + 1))
        policy = replace(last.knowledge.policy, theta=problem.settings.theta)
        knowledge = replace(last.knowledge, policy=policy, best_return=None)
    checkpoints = Checkpoints(problem)
    with open_run(problem) as (run, _):
        checkpoints.save(run.checkpoint, checkpoints.first(knowledge))


def members(run: Process) -> dict[str, psutil.Process]:
    """The processes of a launched run by name. A node's child is its worker."""
    named = {}
    for pid, command in run.family().items():
        name = next((Path(word).name for word in command if Path(word).name[:6] == "prsrl_"), "")
        name = name.removeprefix("prsrl_") or "launcher"
        named["worker" if name in named else name] = psutil.Process(pid)
    return named


def keep_busy(lab: Lab) -> None:
    for _ in range(2):
        lab.start(sys.executable, "-c", "while True: pass")


def memory_mb(processes: Collection[psutil.Process]) -> list[float]:
    """The proportional set size of each process without its libraries, and then that of those.

    The kernel would share a library out among all who map it, which flatters a busy machine.
    """
    sizes, libraries = [], Counter()
    for process in processes:
        rollup = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
        sizes.append(1024 * sum(map(int, re.findall(r"Pss_(?:Anon|Shmem): +(\d+)", rollup))))
        files = [m for m in process.memory_maps() if not m.path.startswith(("[", "/dev/shm"))]
        libraries |= Counter({m.path: m.rss - m.anonymous for m in files})
    return [size / 1e6 for size in (*sizes, libraries.total())]


class Costs:
    """The load and the memory of processes. Reading their memory holds them up for a moment."""

    def __init__(self, processes: dict[str, psutil.Process]) -> None:
        self._processes, self._memory = processes, []
        self._began = time.monotonic(), self._cpu_sec()

    def sample(self) -> None:
        elapsed_sec = time.monotonic() - self._began[0]
        self._loads = 100 * (self._cpu_sec() - self._began[1]) / elapsed_sec
        self._memory.append(memory_mb(self._processes.values()))

    def __str__(self) -> str:
        table = np.c_[[*self._loads, 0], np.array(self._memory).T]
        lines = [f"{'':<12}{'% of a core':>12}   proportional set size, MB"]
        names = [*self._processes, "libraries", "all"]
        for name, (load, *sizes) in zip(names, [*table, table.sum(axis=0)], strict=True):
            lines.append(f"{name:<12}{load:>12.1f}" + "".join(f"{size:>8.1f}" for size in sizes))
        return "\n".join(lines)

    def _cpu_sec(self) -> np.ndarray:
        return np.array([sum(process.cpu_times()[:2]) for process in self._processes.values()])


def show_periods(decisions: Sequence[Decision], rate_hz: float) -> None:
    """A period is late if it has no decision, or if the teacher took it for lack of time."""
    stamps = np.array([d.stamp.sec + d.stamp.nanosec / 1e9 for d in decisions])
    periods = round((stamps[-1] - stamps[0]) * rate_hz) + 1
    reasons = Counter(decision.reason for decision in decisions)
    missed = max(periods - len(decisions), 0)
    late = missed + sum(reasons[reason] for reason in LATE)
    share = np.mean([decision.source == Decision.LEARNER for decision in decisions])
    print(
        f"late: {late / periods:.3%} of {periods:,} periods ({missed} missed, longest gap "
        f"{1e3 * np.diff(stamps).max():.1f} ms); the learner drove {share:.1%}"
    )
    print("reasons:", dict(reasons.most_common()))
