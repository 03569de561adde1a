"""The bridge node: a real robot in the plant's place."""

import time
from typing import Any

from rclpy.task import Future
from std_srvs.srv import Trigger

from prsrl_interfaces import msg
from prsrl_ros.learning.experience import Array, Ending, Observation, Source
from prsrl_ros.nodes.arbitrating import ArbitratingNode
from prsrl_ros.nodes.robot_link import RobotLink
from prsrl_ros.nodes.teacher_feeds import TopicTeacher
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.plants.tally import EpisodeResult
from prsrl_ros.robot.arbiter import Verdict
from prsrl_ros.robot.findings import Finding, Level
from prsrl_ros.robot.slices import Slices
from prsrl_ros.settings import Settings

_CLOCK_STALL_SEC = 1.0
_LATE_PERIODS = 1.9  # a tick this late means that a whole period was missed


class BridgeNode(ArbitratingNode):
    """It starts in shadow mode. When it stops it falls silent, and the robot is the teacher's."""

    def __init__(self, settings: Settings) -> None:
        problem = make_problem(settings)
        super().__init__("bridge", problem)
        self._link = link = RobotLink(self, problem, self.arbiter)
        self.teacher = link.teacher
        self._slices = Slices(settings.steps, problem.spec.period_sec)
        self._commands = self.create_publisher(link.command_type, link.robot.command.topic, 1)
        service = link.robot.reset_service
        self._reset = self.create_client(Trigger, service) if service else None
        self._resetting = False  # from the request until the sensors have spoken again
        self._reset_reply: Future | None = None
        self._ticked_sec = self.now_sec()
        self._ticked_at = time.monotonic()

    def findings(self) -> list[Finding]:
        findings = self._link.findings()
        if self._reset and not self._reset.service_is_ready():
            findings.append(Finding(Level.FAIL, f"{self._reset.service_name} is not offered"))
        if self._clock_stalled():
            findings.insert(0, Finding(Level.FAIL, "use_sim_time is on, and /clock stands still"))
        return findings

    def awaited(self) -> str:
        return (
            "/clock to advance, as use_sim_time is on"
            if self._clock_stalled()
            else super().awaited()
        )

    def chores(self) -> None:
        self._link.poll()
        if not self.arbiter.latch and (rivalry := self._link.rivalry()):
            self.controls.disarm("rival", rivalry)
        super().chores()

    def on_start(self) -> None:
        failed = (
            self.controls.arm() if self.settings.armed else "call the arm service to change that"
        )
        self.get_logger().info(f"shadow mode, the teacher drives: {failed}" if failed else "armed")

    def tick(self) -> None:
        now_sec = self.now_sec()
        self._elapsed_sec = now_sec - self._ticked_sec
        self._ticked_sec, self._ticked_at = now_sec, time.monotonic()
        if self._elapsed_sec < 0:
            self.get_logger().warning(f"the clock jumped back by {-self._elapsed_sec:.3g} s")
            self.controls.disarm("clock_jump", "the clock jumped back")
            self.arbiter.shift_clock(self._elapsed_sec)
        super().tick()

    def first(self, episode: int, carry: Array) -> Observation:
        return self._slices.start(episode, self._link.sample())

    def next(self, verdict: Verdict) -> Observation:
        sample, armed = self._link.sample(verdict.action), self.arbiter.armed
        if self._resetting:
            replied = self._reset_reply is None
            self._resetting = not replied or bool(sample.problem)
            sample = sample._replace(reward=0.0, failed=False, problem="the robot is being reset")
        elif sample.problem:
            self.controls.disarm("bad_input", sample.problem)
            self.get_logger().warning(sample.problem, throttle_duration_sec=5.0)
        observation = self._slices.step(sample, verdict.action, verdict.source, armed)
        if observation.ending is Ending.FAILURE:
            self.controls.disarm("failure", "the robot failed")
        unseen_person = verdict.source is Source.HUMAN and not self._link.robot.human
        on_time = 0 <= self._elapsed_sec < _LATE_PERIODS * observation.dt
        observation.valid &= on_time and not unseen_person
        return observation

    def next_episode(self, last: Observation) -> Observation:
        observation = self._slices.go_on(last)
        if self._reset and not self._resetting and not self.arbiter.taken_over:
            self._resetting, observation.valid = True, False
            self._reset_reply = self._reset.call_async(Trigger.Request())
            self._reset_reply.add_done_callback(self._on_reset)
        return observation

    def show_teacher(self, observation: msg.Observation) -> None:
        """A teacher that sees through us must not steer by a dead sensor: its advice runs out."""
        if not self._link.latest.problem:
            super().show_teacher(observation)

    def apply(self, verdict: Verdict) -> None:
        message = self._template(verdict.source) or self._link.command_type()
        self._link.robot.write_action(message, verdict.action)
        if hasattr(message, "header"):
            message.header.stamp = self.stamp()
        self._commands.publish(message)

    def result(self) -> EpisodeResult:
        return self._slices.result()

    def _template(self, source: Source) -> Any:
        """Fields that are no action of ours keep what the person or the controller put there."""
        if source is Source.HUMAN and self._link.persons_message is not None:
            return self._link.persons_message
        if source is not Source.FALLBACK and isinstance(self.teacher, TopicTeacher):
            return self.teacher.message
        return None

    def _on_reset(self, future: Future) -> None:
        self._reset_reply = None
        self._link.sampler.forget()
        if not future.result().success:
            self.controls.disarm("reset_failed", f"the reset failed: {future.result().message}")

    def _clock_stalled(self) -> bool:
        patience_sec = _CLOCK_STALL_SEC + 2 * self.arbiter.rules.period_sec
        return self.settings.use_sim_time and time.monotonic() - self._ticked_at > patience_sec


make = BridgeNode
