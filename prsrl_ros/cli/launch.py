"""`prsrl launch`."""

from argparse import Namespace

from prsrl_ros.cli import say
from prsrl_ros.cli.parser import with_plant
from prsrl_ros.graph.launcher import launch
from prsrl_ros.settings.resolve import resolve


def run(arguments: Namespace) -> None:
    launch(resolve(with_plant(arguments)), say)
