"""`prsrl train`."""

from argparse import Namespace

from prsrl_ros.cli import say
from prsrl_ros.cli.parser import with_plant
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.settings.saved_run import check_without_graph
from prsrl_ros.training import train


def run(arguments: Namespace) -> None:
    settings = resolve(with_plant(arguments))
    given = arguments.settings.keys()
    saved = settings.resume or settings.deploy  # a new run keeps the others, for a later launch
    check_without_graph(
        given if saved else given & {"record", "realtime"}, settings, "prsrl launch"
    )
    train(settings, say)
