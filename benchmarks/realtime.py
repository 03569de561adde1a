"""The helicopter at 100 Hz with a full case base: latency, missed periods, memory and idle load.

python -m benchmarks.realtime [--seconds 300] [--busy] [--method guided]
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from typing import Any

import numpy as np

from benchmarks.graph_lab import Lab, Probe, Process, full_run, members, rows, wait_until
from prsrl_interfaces.msg import Command, Decision

RATE_HZ = 100
CASES = 50_000
IDLE_SEC = 20


def fly(lab: Lab, seconds: float, busy: bool) -> None:
    latencies_ms: list[float] = []
    decided: list[tuple[float, str]] = []

    def on_command(command: Command, info: dict[str, Any]) -> None:
        """From the plant's stamp on the observation until DDS delivers the learner's command."""
        latencies_ms.append(info["received_timestamp"] / 1e6 - 1e3 * _seconds(command.stamp))

    def on_decision(decision: Decision) -> None:
        decided.append((_seconds(decision.stamp), decision.reason))

    with Probe(lab) as probe:
        probe.node.create_subscription(Command, "command", on_command, 1000)
        probe.node.create_subscription(Decision, "decision", on_decision, 1000)
        run = lab.launch(resume="run", episodes=10_000, realtime=True, rate_hz=RATE_HZ)
        wait_until(lambda: len(latencies_ms) > RATE_HZ, "the first second")
        for _ in range(2 * busy):
            lab.start(sys.executable, "-c", "while True: pass")
        del latencies_ms[:], decided[:]
        memory = []
        for _ in range(5):
            time.sleep(seconds / 5)
            memory.append(sum(p.memory_info().rss for p in members(run).values()) / 1e6)

    stamps = np.array([stamp for stamp, _ in decided])
    log = rows(lab.folder / "run")
    failures = sum(int(row["failed"]) for row in log)
    print(f"{len(log)} episodes, {log[-1]['cases']} cases, {failures} failures")
    median, p99, worst = np.percentile(latencies_ms, [50, 99, 100])
    print(f"observation to command: median {median:.2f} ms, p99 {p99:.2f} ms, worst {worst:.1f} ms")
    periods, gap_ms = round((stamps[-1] - stamps[0]) * RATE_HZ) + 1, 1e3 * np.diff(stamps).max()
    print(f"{len(stamps)} commands in {periods} periods, longest gap {gap_ms:.1f} ms")
    print("reasons:", dict(Counter(reason for _, reason in decided)))
    print("memory of all processes at each fifth, MB:", [round(size) for size in memory])
    run.kill()


def idle(run: Process) -> None:
    run.wait_for("waiting for the plant")
    processes = members(run)
    for process in processes.values():
        process.cpu_percent()
    time.sleep(IDLE_SEC)
    print("idle, % of a core:", {name: p.cpu_percent() for name, p in processes.items()})


def _seconds(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--busy", action="store_true", help="keep two cores busy meanwhile")
    parser.add_argument("--method", choices=("guided", "prsrl"), default="guided")
    arguments = parser.parse_args()
    limit_sec = arguments.seconds + 120
    with tempfile.TemporaryDirectory() as folder, Lab(folder, limit_sec, show=False) as lab:
        full_run(lab.folder / "run", CASES, method=arguments.method)
        fly(lab, arguments.seconds, arguments.busy)
        if not arguments.busy:
            idle(lab.launch(realtime=True, nodes="teacher,case_base,learner,monitor"))


if __name__ == "__main__":
    main()
