"""The real-time loop of the plant and the bridge: observe, then command once, in every period."""

import math
from abc import abstractmethod
from dataclasses import replace

import numpy as np
from std_msgs.msg import String

from prsrl_interfaces import msg
from prsrl_ros.learning.actor import Choice
from prsrl_ros.learning.experience import EMPTY, Array, Observation, Source
from prsrl_ros.nodes import convert, topics
from prsrl_ros.nodes.controls import Controls
from prsrl_ros.nodes.reporting import ReportingNode
from prsrl_ros.nodes.teacher_feeds import TeacherFeed
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.robot.arbiter import Arbiter, Verdict
from prsrl_ros.robot.findings import Finding, failures
from prsrl_ros.robot.rules import make_rules

_REMINDER_SEC = 3.0
_NO_PROPOSAL = Choice(Source.NONE, "", math.inf, 1.0, EMPTY)


class ArbitratingNode(ReportingNode):
    """Once started it depends on no other process to keep commands coming."""

    teacher: TeacherFeed

    def __init__(self, name: str, problem: Problem) -> None:
        self.arbiter = Arbiter(make_rules(problem))
        super().__init__(name, problem.settings)
        self.running = False
        self.verdict: Verdict | None = None  # of this period
        self._go: msg.RunStatus | None = None
        self._failures = 0
        self._failed_checks = "none has run yet"
        self._driver = Source.NONE
        self._decisions = self.advertise(topics.DECISION)
        self._advice = self.advertise(topics.ADVICE)
        self._drivers = self.advertise(topics.DRIVER)
        self.controls = Controls(self, self.arbiter, self.findings)
        self.subscribe(topics.COMMAND, self._on_command, history=False)

        period_sec = self.arbiter.rules.period_sec
        self._ticks = self.create_timer(period_sec, self.tick, clock=self.control_clock)
        self._deadline = self.create_timer(
            self.settings.deadline * period_sec, self._on_deadline, clock=self.steady_clock
        )
        self._deadline.cancel()

    @abstractmethod
    def first(self, episode: int, carry: Array) -> Observation:
        """The observation with which the run would start now."""

    @abstractmethod
    def next(self, verdict: Verdict) -> Observation:
        """The observation at the end of a period in which `verdict` was applied."""

    @abstractmethod
    def next_episode(self, last: Observation) -> Observation: ...

    @abstractmethod
    def apply(self, verdict: Verdict) -> None: ...

    def findings(self) -> list[Finding]:
        """The checks that must pass before the run starts, and before it is armed."""
        return self.teacher.findings()

    def show_teacher(self, observation: msg.Observation) -> None:
        self.teacher.show(observation)

    def on_start(self) -> None: ...

    def awaited(self) -> str:
        return "the monitor to start the run" if self._go is None else ""

    def chores(self) -> None:
        self.teacher.poll()
        if self.running:
            super().chores()
        elif self._go is not None:
            self._failed_checks = failures(self.findings())
            if self._failed_checks:
                self.get_logger().warning(
                    f"not starting yet: {self._failed_checks}",
                    skip_first=True,
                    throttle_duration_sec=_REMINDER_SEC,
                )

    def on_run_status(self, status: msg.RunStatus) -> None:
        super().on_run_status(status)
        if self._go is None:
            self._go, self._failures = status, status.failures

    def tick(self) -> None:
        if self._go is None:
            return
        if not self.running:
            self._start(self.first(self._go.episode + 1, np.array(self._go.carry)))
            return
        verdict = self._close_period()
        observation = self.next(verdict)
        if verdict.source is Source.FALLBACK or self.arbiter.paused:
            observation.valid = False
        if observation.ending:
            self.report(observation)
            self._failures += self.result().failed
            if self.settings.is_over(observation.episode, self._failures):
                self.stop_commanding()
                return
            observation = self.next_episode(observation)
        self._open_period(observation)

    def stop_commanding(self) -> None:
        """Fall silent. The last command stays in force for a while, so it is the teacher's."""
        self._ticks.cancel()
        self._deadline.cancel()
        if self.running and self._driver is Source.LEARNER:
            self.arbiter.disarm("run_over")
            self.verdict = None
            self._settle(deadline=True)

    def destroy_node(self) -> None:
        self.stop_commanding()
        super().destroy_node()

    def _start(self, observation: Observation) -> None:
        """Nothing is commanded until the teacher has answered and the other checks pass."""
        if self._failed_checks:
            self.show_teacher(convert.observation_message(observation, self.stamp()))
            return
        self.running = True
        self.teacher.on_advice = self._settle
        self.on_start()
        self._open_period(observation)

    def _open_period(self, observation: Observation) -> None:
        self.verdict = None
        self.arbiter.open(observation)
        self._deadline.reset()
        self.report(observation)
        self.show_teacher(self.latest)
        self._settle()

    def _on_command(self, command: msg.Command) -> None:
        if self.running and convert.answers(command, self.latest):
            self.arbiter.proposal = convert.choice_from(command)
            self._settle()

    def _on_deadline(self) -> None:
        self._settle(deadline=True)

    def _settle(self, deadline: bool = False) -> None:
        if self.verdict is not None:
            return
        self.verdict = self.arbiter.decide(self.now_sec(), deadline=deadline)
        if self.verdict is not None:
            self.apply(self.verdict)
            self._deadline.cancel()
            self._announce(self.verdict.source)

    def _announce(self, driver: Source) -> None:
        if driver is not self._driver:
            self._drivers.publish(String(data=driver.name.lower()))
            if driver is Source.FALLBACK:
                self.get_logger().error(f"{self.teacher.trouble}: sending the stop command")
        self._driver = driver

    def _close_period(self) -> Verdict:
        """Say what was decided, now that the learner's grounds are in even if they came late."""
        self._settle(deadline=True)
        verdict = self.verdict
        assert verdict is not None
        grounds = self.arbiter.proposal or _NO_PROPOSAL
        decision = replace(grounds, source=verdict.source, reason=verdict.reason)
        self._decisions.publish(convert.decision_message(self.latest, decision))
        if self.arbiter.has_teacher(self.now_sec()) and self._advice.get_subscription_count():
            advice = replace(grounds, source=Source.TEACHER, reason="advice")
            self._advice.publish(convert.command_message(self.latest, advice, self.arbiter.advice))
        return verdict
