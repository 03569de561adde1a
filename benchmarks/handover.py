"""How soon a robot behind the multiplexer has its controller's stop, and its controller back.

python -m benchmarks.handover [--stops 30] [--kills 3]
"""

import argparse
import os
import signal
import tempfile
import time

import numpy as np

from benchmarks.graph_lab import Lab, Probe, Process, wait_until

# isort: split
from mock_base import PERIOD_SEC, MockBase


def unarmed(base: MockBase, run: Process) -> None:
    base.speed = 1.8
    for name in ("bridge", "learner", "case_base", "monitor"):
        os.kill(run.node(name), signal.SIGSTOP)
        base.more(20)
        os.kill(run.node(name), signal.SIGCONT)
    for name in ("learner", "case_base", "monitor", "bridge"):
        os.kill(run.node(name), signal.SIGKILL)
        base.more(20)
    base.speed = None
    time.sleep(0.5)
    same = [message for _, message in base.got] == [message for _, message in base.sent]
    print(f"unarmed, through 4 stalls and 4 deaths: {len(base.sent)} messages, same log: {same}")
    pairs = zip(base.sent, base.got, strict=False)
    show("  the multiplexer's delay", [got_at - sent_at for (sent_at, _), (got_at, _) in pairs])


def stop_delay(base: MockBase, stalled: int | None = None) -> float:
    """With the `stalled` process frozen just before the stop."""
    base.speed = 0.6
    base.more(6)
    wait_until(base.is_corrected, "a correction")
    if stalled:
        os.kill(stalled, signal.SIGSTOP)
    base.speed, asked = 0.0, time.monotonic()
    base.more(8)
    if stalled:
        os.kill(stalled, signal.SIGCONT)
    began = next(at for at, message in base.sent if at > asked and not message.linear.x)
    moving = max(at for at, message in base.got if message.linear.x)
    return next(at for at, _ in base.got if at > moving) - began


def kill_delay(base: MockBase, run: Process) -> float:
    base.speed, family = 0.6, run.family()
    wait_until(base.is_corrected, "a correction")
    killed = time.monotonic()
    for pid in family:
        os.kill(pid, signal.SIGKILL)
    base.more(20)
    ours = max(at for at, message in base.got if not base.is_untouched(message))
    return next(at for at, _ in base.got if at > ours) - killed


def show(what: str, delays_sec: list[float]) -> None:
    median, worst = np.percentile(delays_sec, [50, 100])
    periods = f"{worst / PERIOD_SEC:.2f} periods, number {np.argmax(delays_sec) + 1}"
    print(f"{what}: median {1e3 * median:.1f} ms, worst {1e3 * worst:.1f} ms ({periods})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stops", type=int, default=30)
    parser.add_argument("--kills", type=int, default=3)
    arguments, kills = parser.parse_args(), []
    for trial in range(arguments.kills + 1):
        with (
            tempfile.TemporaryDirectory() as folder,
            Lab(folder, show=False) as lab,
            Probe(lab) as probe,
        ):
            base = MockBase(lab, probe)
            run = lab.launch("hardware", config="base.yaml", armed=trial > 0)
            run.wait_for("[bridge]: armed" if trial else "shadow mode")
            base.connect()
            if trial == 0:
                unarmed(base, run)
                continue
            if trial == 1:
                show("a stop", [stop_delay(base) for _ in range(arguments.stops)])
                bridge = run.node("bridge")
                show("a stop with the bridge frozen", [stop_delay(base, bridge) for _ in range(10)])
            kills.append(kill_delay(base, run))
    show("the controller after SIGKILL of the run", kills)


if __name__ == "__main__":
    main()
