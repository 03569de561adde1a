"""What the graph's benchmarks share: the tests' process harness, a full case base, and meters."""

import sys
from dataclasses import replace
from pathlib import Path

import psutil

from prsrl_ros.runs.checkpoint import Checkpoints
from prsrl_ros.runs.lifecycle import open_run
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import episodes, in_process

sys.path.append(str(Path(__file__).resolve().parents[1] / "test"))

from graph_harness import Lab, Process, rows, wait_until
from graph_probe import Probe

__all__ = ["Lab", "Probe", "Process", "full_run", "members", "rows", "wait_until"]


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
    """The processes of a launched run by name. The case base's child is its worker."""
    named = {}
    for pid, command in run.family().items():
        name = next((Path(word).name for word in command if Path(word).name[:6] == "prsrl_"), "")
        name = name.removeprefix("prsrl_") or "launcher"
        named["worker" if name in named else name] = psutil.Process(pid)
    return named
