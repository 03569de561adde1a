"""The `main` that every node shares.

Nothing heavy is imported at the top, so that signals are handled from the first moment.
"""

import argparse
import importlib
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.graph.vacancy import only_one

if TYPE_CHECKING:
    from prsrl_ros.settings import Settings

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run(name: str) -> int:
    """Run the node in module `name` until its run is finished or it is told to stop."""
    signals: list[int] = []
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda number, _: signals.append(number))
    try:
        _spin(name, signals)
    except (InputError, RunError) as error:
        print(f"[ERROR] [{name}]: {error}", file=sys.stderr, flush=True)
        return error.status
    finally:
        for number in _STOP_SIGNALS:  # Python restores the default action as it exits
            signal.signal(number, signal.SIG_IGN)
    return 0


def _spin(name: str, signals: list[int]) -> None:
    from prsrl_ros.graph.live import live_settings
    from prsrl_ros.nodes.context import ros_context
    from prsrl_ros.nodes.executor import spin

    settings, guests, ros_arguments = _read_arguments(sys.argv[1:])
    live = live_settings()
    settings = settings.changed(**live)
    with ExitStack() as held:
        for each in (name, *guests):
            held.enter_context(only_one(each, settings))
        held.enter_context(ros_context(settings, ros_arguments))
        node = _make(name, settings)
        for setting, value in live.items():
            node.get_logger().info(f"{setting} is {value}, as it was set while the run went on")
        try:
            node.guests += [_make(guest, settings) for guest in guests]
            spin(node, until=lambda: node.finished or bool(signals), guests=node.guests)
        finally:
            node.destroy_node()


def _make(name: str, settings: "Settings") -> Any:
    return importlib.import_module(f"prsrl_ros.nodes.{name}").make(settings)


def _read_arguments(words: Sequence[str]) -> tuple["Settings", list[str], list[str]]:
    """The settings among ROS's arguments, the further nodes to run, and the arguments left.

    We read parameters before rclpy does, because `network` must be known before DDS starts. It
    also makes a value mean the same here as it does to the launchers.
    """
    from prsrl_ros.settings.resolve import resolve, split_arguments

    parser = argparse.ArgumentParser(
        description="A node of prsrl_ros. 'prsrl launch --help' lists the settings.",
        allow_abbrev=False,
    )
    parser.add_argument("-p", "--param", action="append", default=[], metavar="NAME:=VALUE")
    parser.add_argument("--params-file", action="append", default=[], type=Path, metavar="FILE")
    parser.add_argument(
        "--with", dest="guests", nargs=1, default=[], choices=["monitor"], help="in this process"
    )
    parsed, rest = parser.parse_known_args(words)
    given = {k: v.strip("'\"") for k, v in split_arguments(parsed.param).items()}
    for word in rest:
        if word.startswith("__ns:="):
            given["namespace"] = word.partition(":=")[2]
    return resolve(given, parsed.params_file), parsed.guests, rest


plant = partial(run, "plant")
bridge = partial(run, "bridge")
teacher = partial(run, "teacher")
case_base = partial(run, "case_base")
learner = partial(run, "learner")
monitor = partial(run, "monitor")
recorder = partial(run, "recorder")
