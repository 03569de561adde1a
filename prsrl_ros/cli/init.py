"""`prsrl init`."""

import math
import sys
from argparse import Namespace
from pathlib import Path

from prsrl_ros.cli import say
from prsrl_ros.errors import InputError
from prsrl_ros.nodes.context import ros_context
from prsrl_ros.robot.draft import Survey, draft
from prsrl_ros.runs.recordings.surveyed import survey_bag
from prsrl_ros.settings.resolve import resolve

_SETTINGS = ("out", "namespace", "timeout_sec")
_LIVE_SEC, _BAG_SEC = 20.0, 300.0


def run(arguments: Namespace) -> None:
    for name in arguments.settings.keys() - set(_SETTINGS):
        raise InputError(f"init takes {', '.join(_SETTINGS)} and no other setting, not {name}")
    settings = resolve({"plant": "hardware", **arguments.settings})
    out = Path(settings.out or "robot.yaml").expanduser()
    if out.exists() or not out.parent.is_dir():
        trouble = "exists already" if out.exists() else "is in no folder"
        raise InputError(f"{out} {trouble}: choose another out:=FILE")
    seconds = arguments.seconds
    if seconds is None:
        seconds = _BAG_SEC if arguments.bag else _LIVE_SEC
    if not 0 < seconds < math.inf:
        raise InputError(f"--seconds must be above 0, not {seconds:g}")

    survey = Survey(seconds, settings.namespace, arguments.teacher)
    if arguments.bag:
        survey_bag(survey, Path(arguments.bag).expanduser())
    else:
        print(f"Listening for {seconds:g} s once the controller drives", file=sys.stderr)
        with ros_context(settings):
            from prsrl_ros.nodes.listener import listen

            listen(survey, settings.timeout_sec)
    text = draft(survey)
    try:
        with out.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from error
    say(f"Drafted {out}. Read it, then run: prsrl check {out}")
