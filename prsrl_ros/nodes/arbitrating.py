"""The real-time loop of the plant and the bridge: observe, then decide once, in every period."""

import math
import traceback
from abc import abstractmethod
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
from std_msgs.msg import String

from prsrl_interfaces import msg
from prsrl_ros.learning.actor import Choice
from prsrl_ros.learning.experience import EMPTY, Array, Observation, Source
from prsrl_ros.nodes import convert, topics
from prsrl_ros.nodes.cases import open_worker
from prsrl_ros.nodes.controls import Controls
from prsrl_ros.nodes.inline import InlineLearner
from prsrl_ros.nodes.reporting import ReportingNode
from prsrl_ros.nodes.teacher_feeds import TeacherFeed
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.plants.tally import EpisodeResult
from prsrl_ros.robot.arbiter import Arbiter, Verdict
from prsrl_ros.robot.findings import Finding, Level, failures
from prsrl_ros.robot.operation import Period
from prsrl_ros.robot.rules import make_rules

_REMINDER_SEC = 3.0
_SUSPENDED = "the launcher is suspended"
_NO_PROPOSAL = Choice(Source.NONE, "", math.inf, 1.0, EMPTY)


class ArbitratingNode(ReportingNode):
    """Once started it depends on no other process to keep commands coming."""

    teacher: TeacherFeed

    def __init__(self, name: str, problem: Problem) -> None:
        self.arbiter = Arbiter(make_rules(problem))
        self._resources = ExitStack()
        inline = problem.settings.inline
        worker = self._resources.enter_context(open_worker(problem)) if inline else None
        super().__init__(name, problem.settings)
        self._learner = InlineLearner(self, problem, worker) if worker else None
        self.running = False
        self._ruled = bool(problem.task.rules)
        self._verdict: Verdict | None = None  # of this period
        self._shown = msg.Observation()  # this period's
        self._unpublished: list[tuple[msg.Observation, EpisodeResult | None]] = []
        self._go: msg.RunStatus | None = None
        self._failures = 0
        self._failed_checks = "none has run yet"
        self._driver = Source.NONE
        self._decisions = self.advertise(topics.DECISION)
        self._advice = self.advertise(topics.ADVICE)
        self._drivers = self.advertise(topics.DRIVER)
        self.controls = Controls(self, self.arbiter, self.findings, self.follow)
        if not inline:
            self.subscribe(topics.COMMAND, self._on_command, history=False)

        period_sec = self.arbiter.rules.period_sec
        self._ticks = self.create_timer(period_sec, self.tick, clock=self.control_clock)
        self._deadline = self.create_timer(
            self.settings.deadline * period_sec, self._on_deadline, clock=self.control_clock
        )
        self._deadline.cancel()

    @abstractmethod
    def first(self, episode: int, carry: Array) -> Observation:
        """The observation with which the run would start now."""

    @abstractmethod
    def next(self, verdict: Verdict) -> Period:
        """What follows a period that was decided by `verdict`."""

    @abstractmethod
    def next_episode(self, last: Observation) -> Period: ...

    @abstractmethod
    def apply(self, verdict: Verdict) -> None: ...

    def findings(self) -> list[Finding]:
        """The checks that must pass before the run starts, and before it is armed."""
        return [Finding(Level.FAIL, _SUSPENDED)] if self.launcher_suspended else []

    def show_teacher(self, observation: msg.Observation) -> None:
        self.teacher.show(observation)

    def on_start(self) -> None: ...

    def on_launcher_suspended(self) -> None:
        self.controls.disarm("suspended", _SUSPENDED)

    def awaited(self) -> str:
        return "the monitor to start the run" if self._go is None else ""

    def chores(self) -> None:
        self.teacher.poll()
        if self._learner:
            self._learner.cases.poll()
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
        self.arbiter.presence(self.now_sec())
        if self._go is None:
            return
        if not self.running:
            self._start(self.first(self._go.episode + 1, np.array(self._go.carry)))
            return
        verdict = self._close_period()
        period = self.next(verdict)
        observation = period.observation
        if observation.applied_by is Source.FALLBACK or self.arbiter.paused:
            observation.valid = False
        if observation.ending:
            result = self.result()
            self._unpublished.append((self._advised(observation), result))
            self._failures += result.failed
            if self.settings.is_over(observation.episode, self._failures):
                self.stop_commanding()
                return
            period = self.next_episode(observation)
        self._open_period(period)

    def follow(self) -> None:
        """Someone has spoken between two decisions: the robot has it at once."""
        if self.running:
            self._command(self.arbiter.command(self.now_sec()))

    def stop_commanding(self) -> None:
        """The last command may stay in force, so it is the teacher's."""
        self._ticks.cancel()
        self._deadline.cancel()
        self.arbiter.disarm("run_over")
        if self._driver is Source.LEARNER or self.arbiter.teacher:
            self.follow()
        self._publish_observations()

    def destroy_node(self) -> None:
        self.stop_commanding()
        if self._learner:
            self._learner.cases.close()
        self._resources.close()
        super().destroy_node()

    def _start(self, observation: Observation) -> None:
        """Nothing is commanded until the checks pass."""
        if self._failed_checks:
            self.show_teacher(convert.observation_message(observation, self.stamp()))
            return
        self.teacher.on_advice = self._on_advice
        self.on_start()
        self.running = True
        self._open_period(Period(observation))

    def _advised(self, observation: Observation) -> msg.Observation:
        """A teacher that streams has already advised. Any other is still to be asked."""
        if self.arbiter.rules.teacher_streams:
            self.arbiter.advise(observation, self.now_sec())
        else:
            observation.hear([None])
        return convert.observation_message(observation, self.stamp())

    def _open_period(self, period: Period) -> None:
        self._period, self._verdict, self._untold = period, None, period.is_step
        self._shown = self._advised(period.observation)
        self.arbiter.open(period.observation, self.now_sec())
        if period.is_step:
            self._unpublished.append((self._shown, None))
        if self.arbiter.rules.teacher_streams:
            self._publish_observations()
        self.show_teacher(self._shown)
        self._settle()
        if self._verdict is None and self._driver is Source.LEARNER and self._ruled:
            self.follow()  # this state's rules bind the last period's correction too
        if self._verdict is None or self._unpublished:
            self._deadline.reset()

    def _on_advice(self, answered: msg.Observation | None) -> None:
        if self.arbiter.rules.teacher_streams:
            self.follow()
        elif answered is not None and answered is self._shown:
            if not self.teacher.error:
                self.arbiter.advise(observation := self._period.observation, self.now_sec())
                for message, _ in self._unpublished:
                    if message.state == self._shown.state:  # a slice ends where the next begins
                        message.advice = convert.doubles(observation.advice)
                        message.all_advice = convert.doubles(observation.all_advice)
            self._publish_observations()
            self._settle()

    def _publish_observations(self) -> None:
        """A learner that is inline answers first, as the robot is waiting for it."""
        due, self._unpublished = self._unpublished, []
        choice = self._consult([message for message, _ in due])
        if choice:
            self.arbiter.proposal = choice
            self._settle()
        for message, result in due:
            self.publish(message, result)
        if choice and self._learner:
            self._learner.publish(self._shown, choice)
            self._tell_decision()

    def _consult(self, observations: list[msg.Observation]) -> Choice | None:
        if not (self._learner and observations):
            return None
        try:
            choice = self._learner.answer(observations)
        except Exception:  # whatever goes wrong in there, the teacher's commands must keep coming
            self.get_logger().error(traceback.format_exc(), throttle_duration_sec=_REMINDER_SEC)
            self.controls.disarm("learner_failed", "the policy raised an error")
            return None
        return choice if observations[-1] is self._shown else None

    def _on_command(self, command: msg.Command) -> None:
        if self.running and convert.answers(command, self._shown):
            self.arbiter.proposal = convert.choice_from(command)
            self._settle()
            self._tell_decision()

    def _on_deadline(self) -> None:
        self._deadline.cancel()
        self._settle(deadline=True)
        self._publish_observations()

    def _settle(self, deadline: bool = False) -> None:
        if self._verdict is None:
            self._verdict = self.arbiter.decide(self.now_sec(), deadline=deadline)
            if self._verdict is not None:
                self._command(self._verdict)

    def _command(self, verdict: Verdict) -> None:
        self.apply(verdict)
        driver = verdict.source
        if driver is not self._driver:
            self._drivers.publish(String(data=driver.name.lower()))
            if driver in (Source.FALLBACK, Source.NONE):
                sent = ": sending the stop command" if driver is Source.FALLBACK else ""
                self.get_logger().error(f"disarmed, as {self.teacher.trouble}{sent}")
        if verdict.reason == "bad_advice":
            self.get_logger().error(
                f"disarmed, as {self.teacher.trouble}", throttle_duration_sec=5.0
            )
        self._driver = driver

    def _close_period(self) -> Verdict:
        self._on_deadline()
        assert self._verdict is not None
        self._tell_decision()
        return self._verdict

    def _tell_decision(self) -> None:
        """Once a step: when the learner's grounds are in, even late, or else at its end."""
        verdict = self._verdict
        if verdict is None or not self._untold:
            return
        self._untold, shown = False, self._shown
        grounds = self.arbiter.proposal or _NO_PROPOSAL
        decision = replace(
            grounds, source=verdict.source, reason=verdict.reason, teacher=verdict.teacher
        )
        self._decisions.publish(convert.decision_message(shown, decision))
        if len(advice := self._period.observation.advice) and self._advice.get_subscription_count():
            teachers = replace(
                grounds, source=Source.TEACHER, reason="advice", teacher=0, advice=EMPTY
            )
            self._advice.publish(convert.command_message(shown, teachers, advice))
