"""`prsrl evaluate`."""

import json
import sys
from argparse import Namespace
from functools import partial

from prsrl_ros.cli import say
from prsrl_ros.graph.launcher import launch
from prsrl_ros.runs.evaluation import describe, figures
from prsrl_ros.settings.resolve import for_evaluation
from prsrl_ros.training import evaluate


def run(arguments: Namespace) -> None:
    settings = for_evaluation(arguments.run, arguments.settings)
    if settings.plant == "hardware":
        rows = launch(settings, partial(print, file=sys.stderr, flush=True))
    else:
        rows = evaluate(arguments.run, **arguments.settings)
    result = figures(settings, rows)
    say(json.dumps(result) if arguments.json else describe(result))
