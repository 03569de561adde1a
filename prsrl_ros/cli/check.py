"""`prsrl check`."""

from argparse import Namespace

from prsrl_ros.cli import say
from prsrl_ros.errors import RunError
from prsrl_ros.learning.methods import make_actor
from prsrl_ros.nodes.context import ros_context
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.robot.findings import failures
from prsrl_ros.runs.lifecycle import starting_point
from prsrl_ros.settings.resolve import resolve


def run(arguments: Namespace) -> None:
    settings = resolve({"plant": "hardware", **arguments.settings, "config": arguments.config})
    problem = make_problem(settings)
    make_actor(settings, problem.task)
    starting_point(problem)
    with ros_context(settings):
        from prsrl_ros.nodes.check import check

        findings = check(problem)
    say("\n".join(map(str, findings)))
    if failures(findings):
        raise RunError("the checks failed, so a run would not start")
