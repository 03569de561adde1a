"""The arm's recipe, with 30 entries, at 500 Hz: delay, late periods, processor time and memory.

python -m benchmarks.arm [--seconds 300] [--rate 500] [--samples 1] [--busy] [--no-multiplexer]
                         [deployed|unarmed|learning] [NAME:=VALUE ...]
"""

import argparse
import shutil
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import rclpy
from rclpy.serialization import deserialize_message

from benchmarks.arm import model
from benchmarks.arm.rig import COMMAND, TEACHER, Rig
from benchmarks.graph_lab import Costs, Lab, keep_busy, members, show_periods, wait_until
from prsrl_interfaces.msg import Decision
from prsrl_ros.robot.arbiter import STALL_PERIODS

WARM_UP_SEC = 3
MODES = {
    "deployed": {"deploy": "run", "armed": True},
    "unarmed": {"deploy": "run"},
    "learning": {"resume": "run", "armed": True, "inline": True},
}


@contextmanager
def running_rig(lab: Lab, rate_hz: float):
    rclpy.init(args=[], domain_id=lab.domain)
    rig = Rig(rclpy.create_node("arm", start_parameter_services=False), rate_hz)
    rig.start()
    try:
        yield rig
    finally:
        rig.stop()
        rclpy.try_shutdown()


def prepare(lab: Lab, rate_hz: float, kept: Path | None) -> None:
    config, run = lab.folder / "arm.yaml", lab.folder / "run"
    if kept and kept.exists():
        shutil.copytree(kept, run)
        return
    model.write_config(config, rate_hz)
    model.train(config, run)
    if kept:
        shutil.copytree(run, kept)


def show_delays(rig: Rig) -> None:
    ours, bare = (np.percentile(lane.delays_ns, [50, 99]) / 1e6 for lane in (rig.ours, rig.bare))
    print(f"{'advice to command':<20}{'median':>10}{'p99':>10}{'unanswered':>12}")
    for name, (median, p99), lane in (("bare relay", bare, rig.bare), ("ours", ours, rig.ours)):
        print(f"{name:<20}{median:>7.3f} ms{p99:>7.3f} ms{lane.unanswered:>12}")
    print(f"{'ratio':<20}{ours[0] / bare[0]:>10.2f}{ours[1] / bare[1]:>10.2f}")


def measure(lab: Lab, arguments: argparse.Namespace) -> None:
    others = {}
    if not arguments.no_multiplexer:
        kind = "trajectory_msgs/msg/JointTrajectory"
        others["multiplexer"] = lab.node(
            "multiplexer", type=kind, teacher_topic=TEACHER, command_topic=COMMAND
        )
    lab.script(Path(__file__).with_name("relay.py"))
    settings = MODES[arguments.mode] | {"episodes": 10**6}
    settings |= dict(word.split(":=", 1) for word in arguments.settings)
    with running_rig(lab, arguments.rate) as rig:
        run = lab.launch("hardware", **settings)
        run.wait_for("[bridge]: armed" if settings.get("armed") else "shadow mode")
        wait_until(lambda: len(rig.decisions) > WARM_UP_SEC * arguments.rate, "the first periods")
        processes = members(run) | {name: psutil.Process(p.pid) for name, p in others.items()}
        if arguments.busy:
            keep_busy(lab)
        rig.restart()
        costs = Costs(processes)
        for part in range(arguments.samples):
            if part:
                costs.sample()
            time.sleep(arguments.seconds / arguments.samples)
        rig.stop()
        costs.sample()
    print(f"{arguments.mode} at {arguments.rate:g} Hz for {arguments.seconds:g} s")
    show_delays(rig)
    show_periods([deserialize_message(data, Decision) for data in rig.decisions], arguments.rate)
    stalls = np.diff(rig.ticks_sec) * arguments.rate > STALL_PERIODS
    print(f"the rig itself missed a period in {stalls.mean():.3%} of its own")
    print(costs)
    sys.stderr.writelines(line for line in run.output.splitlines(True) if "[INFO]" not in line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", nargs="?", choices=MODES, default="deployed")
    parser.add_argument("settings", nargs="*", metavar="NAME:=VALUE")
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--rate", type=float, default=500, help="in Hz")
    parser.add_argument("--samples", type=int, default=1, help="of memory; more disturb the run")
    parser.add_argument("--busy", action="store_true", help="keep two cores busy meanwhile")
    parser.add_argument("--no-multiplexer", action="store_true", help="the bridge relays")
    parser.add_argument("--run", type=Path, help="keep the trained run here, or reuse it")
    arguments = parser.parse_intermixed_args()
    limit_sec = arguments.seconds + 120
    with tempfile.TemporaryDirectory() as folder, Lab(folder, limit_sec, show=False) as lab:
        prepare(lab, arguments.rate, arguments.run)
        measure(lab, arguments)


if __name__ == "__main__":
    main()
