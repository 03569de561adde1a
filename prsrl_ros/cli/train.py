"""`prsrl train`."""

from argparse import Namespace

from prsrl_ros.cli import say
from prsrl_ros.cli.parser import with_plant
from prsrl_ros.errors import InputError
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import train


def run(arguments: Namespace) -> None:
    settings = resolve(with_plant(arguments))
    for name in ("record", "realtime"):
        if name in arguments.settings and getattr(settings, name):
            raise InputError(f"{name}:=true needs the ROS graph: use 'prsrl launch'")
    train(settings, say)
