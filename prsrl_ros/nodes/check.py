"""`prsrl check`: listens to a robot, and runs the bridge's checks with no way to command it."""

import os
import time

from prsrl_interfaces.srv import Advise
from prsrl_ros.nodes import convert
from prsrl_ros.nodes.base import RunNode
from prsrl_ros.nodes.executor import spin
from prsrl_ros.nodes.robot_link import DISCOVERY_SEC, RobotLink
from prsrl_ros.nodes.teacher import advice_server
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.robot.arbiter import Arbiter
from prsrl_ros.robot.findings import Finding, failures
from prsrl_ros.robot.rules import make_rules

_MOST_SEC = 8.0  # discovery can be slow


class CheckNode(RunNode):
    keeps_time = True

    def __init__(self, problem: Problem) -> None:
        arbiter = Arbiter(make_rules(problem))
        super().__init__(f"check_{os.getpid()}", problem.settings)
        own_service = ""
        if problem.settings.teacher_kind == "code":
            own_service = "~/advise"
            self.create_service(Advise, own_service, advice_server(problem.make_teacher()))
        self.link = RobotLink(self, problem, arbiter, own_service)
        self.findings: list[Finding] = []
        self._started = time.monotonic()
        self.create_timer(problem.spec.period_sec, self._tick, clock=self.steady_clock)

    def chores(self) -> None:
        self.link.poll()
        self.link.teacher.poll()
        self.findings = self.link.findings()
        waited = time.monotonic() - self._started
        self.finished = waited > (_MOST_SEC if failures(self.findings) else DISCOVERY_SEC)

    def on_run_status(self, status: object) -> None:
        """It belongs to no run."""

    def _tick(self) -> None:
        observation = self.link.operation.first(1, self.now_sec())
        if not self.link.operation.latest.problem:
            self.link.teacher.show(convert.observation_message(observation, self.stamp()))


def check(problem: Problem) -> list[Finding]:
    node = CheckNode(problem)
    try:
        spin(node, until=lambda: node.finished)
        return node.findings
    finally:
        node.destroy_node()
