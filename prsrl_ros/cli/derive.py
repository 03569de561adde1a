"""`prsrl derive`."""

from argparse import Namespace

from prsrl_ros.cli import say
from prsrl_ros.cli.parser import with_plant
from prsrl_ros.errors import InputError
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.runs.lifecycle import open_run
from prsrl_ros.runs.report import write_report
from prsrl_ros.settings.resolve import resolve


def run(arguments: Namespace) -> None:
    settings = resolve(with_plant(arguments))
    if not settings.recordings or settings.resume or settings.deploy:
        raise InputError("derive needs recordings:=PATH[,PATH...], and neither resume nor deploy")
    with open_run(make_problem(settings)) as (folder, checkpoint):
        write_report([folder.path], folder.report)
    say(
        f"Derived a policy of {len(checkpoint.knowledge.best):,} cases. It has not flown yet, and "
        "a supervised run deploys the teacher until it has. Go on learning with resume:=\n"
        f"Saved in {folder.path}"
    )
