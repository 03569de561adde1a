"""`prsrl explain`."""

import json
from argparse import Namespace
from pathlib import Path

from prsrl_ros.cli import say
from prsrl_ros.errors import InputError
from prsrl_ros.runs.report.explanation import Explanation
from prsrl_ros.runs.report.sources import read_run


def run(arguments: Namespace) -> None:
    for name in arguments.settings:
        raise InputError(f"explain takes no settings, and so not {name}")
    path = Path(arguments.run).expanduser()
    explanation = Explanation.of(read_run(path, path.name, in_detail=True))
    say(json.dumps(explanation.plain()) if arguments.json else str(explanation))
