"""The `prsrl` command. Each subcommand is a module here, imported only when it is run."""

import argparse
import importlib
import signal
import sys
from collections.abc import Sequence

from prsrl_ros.cli.parser import parse
from prsrl_ros.errors import InputError, RunError
from prsrl_ros.runs.interrupts import interrupt

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse(list(sys.argv[1:] if argv is None else argv))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    try:
        return _run(arguments)
    except (InputError, RunError) as error:
        print(f"prsrl: {error}", file=sys.stderr)
        return error.status
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # another one would show a traceback
        return _INTERRUPTED


def _run(arguments: argparse.Namespace) -> int:
    from prsrl_ros.settings.resolve import split_arguments

    arguments.settings = split_arguments(arguments.settings)
    return importlib.import_module(f"prsrl_ros.cli.{arguments.command}").run(arguments) or 0


def say(text: str) -> None:
    print(text, flush=True)
