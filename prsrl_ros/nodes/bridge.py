"""The bridge node: a real robot in the plant's place."""

import time
from functools import partial

from prsrl_interfaces import msg
from prsrl_ros.learning.experience import Array, Observation
from prsrl_ros.nodes.arbitrating import ArbitratingNode
from prsrl_ros.nodes.command_port import CommandPort, copy_of
from prsrl_ros.nodes.resets import Resets
from prsrl_ros.nodes.robot_link import RobotLink
from prsrl_ros.nodes.teacher_feeds import TopicTeacher
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.plants.tally import EpisodeResult
from prsrl_ros.robot.arbiter import Verdict
from prsrl_ros.robot.findings import Finding, Level
from prsrl_ros.robot.operation import Period
from prsrl_ros.robot.outlet import Backing, Outlet
from prsrl_ros.settings import Settings

_CLOCK_STALL_SEC = 1.0
_SUSPENDED_SEC = 2.0  # a stall this long is no passing load: Ctrl-Z stops all of ros2 launch


class BridgeNode(ArbitratingNode):
    """It starts in shadow mode. Whenever it does not drive, the robot is the controller's."""

    def __init__(self, settings: Settings) -> None:
        problem = make_problem(settings)
        super().__init__("bridge", problem)
        self._link = link = RobotLink(self, problem, self.arbiter)
        robot, rules = link.robot, self.arbiter.rules
        self.teacher = link.teacher
        self._operation = link.operation
        self._operation.on_trouble = self._on_trouble
        topic, actions = link.neighbours.command, settings.robot["action"]
        port = CommandPort(self, link.command_type, topic, rules, actions)
        self._outlet = Outlet(robot.command, rules, link.command_type, port, copy_of)
        for teacher in link.streams:
            teacher.on_message = self._outlet.hear_teacher
        for other in link.streams[1:]:
            other.on_advice = partial(self._on_other_teacher, other)
        link.on_person = self._on_person
        self._resets = None
        if robot.reset_service:
            self._resets = Resets(
                self, robot.reset_service, robot.reset_timeout_sec, self._on_reset
            )
        self._resetting = False  # from the request until the sensors have spoken again
        self._ticked_sec = self.now_sec()
        self._ticked_at = time.monotonic()

    def findings(self) -> list[Finding]:
        findings = super().findings() + self._link.findings()
        if self._clock_stalled():
            findings.insert(0, Finding(Level.FAIL, "use_sim_time is on, and /clock stands still"))
        return findings

    def awaited(self) -> str:
        if self._clock_stalled():
            return "/clock to advance, as use_sim_time is on"
        if self._resetting:
            return "the reset to finish"
        return "the teacher, which is idle" if self._operation.waiting else super().awaited()

    def chores(self) -> None:
        self._link.poll()
        if self._resets:
            self._resets.poll()
        backing, before = self._link.neighbours.backing(), self._outlet.backing
        self._outlet.backing = backing
        if before is Backing.OURS and backing is not before:
            self.controls.disarm("multiplexer_missing", "the multiplexer has gone")
        if not self.arbiter.latch:
            if rivalry := self._link.rivalry():
                self.controls.disarm("rival", rivalry)
            for mismatch in self._link.sampler.frame_mismatches():
                self.controls.disarm("bad_input", mismatch)
        super().chores()

    def on_start(self) -> None:
        if (backing := self._link.neighbours.backing_finding()).level is not Level.OK:
            self.get_logger().warning(backing.text)
        failed = (
            self.controls.arm() if self.settings.armed else "call the arm service to change that"
        )
        self.get_logger().info(f"shadow mode, the teacher drives: {failed}" if failed else "armed")

    def tick(self) -> None:
        now_sec = self.now_sec()
        elapsed_sec = now_sec - self._ticked_sec
        self._ticked_sec, self._ticked_at = now_sec, time.monotonic()
        if elapsed_sec < 0:
            self.get_logger().warning(f"the clock jumped back by {-elapsed_sec:.3g} s")
            self.arbiter.shift_clock(elapsed_sec)
            self.controls.disarm("clock_jump", "the clock jumped back")
        elif elapsed_sec > _SUSPENDED_SEC + self.arbiter.rules.period_sec:
            self.controls.disarm("suspended", f"the bridge stood still for {elapsed_sec:.3g} s")
        self._link.watch_dead_man()
        super().tick()

    def first(self, episode: int, carry: Array) -> Observation:
        return self._operation.first(episode, self.now_sec())

    def next(self, verdict: Verdict) -> Period:
        """A reset may take the robot through its limits, but not leave it there."""
        operation, resets = self._operation, self._resets
        if not (resets and self._resetting):
            return operation.next(verdict, self.now_sec())
        if resets.overdue and operation.slices.fails(operation.latest):
            resets.end("the robot failed while the reset service did not answer")
        period = operation.during_reset(verdict, self.now_sec(), over=not resets.under_way)
        self._resetting = not period.is_step
        return period

    def next_episode(self, last: Observation) -> Period:
        observation = self._operation.slices.go_on(last)
        if self._resets and self._operation.was_armed:
            self._resetting, observation.valid = True, False
            self._resets.request()
        return Period(observation, is_step=not self._resetting)

    def show_teacher(self, observation: msg.Observation) -> None:
        """A teacher that sees through us must not steer by a dead sensor: its advice runs out."""
        if not self._operation.latest.problem:
            super().show_teacher(observation)

    def apply(self, verdict: Verdict) -> None:
        now_sec = self.now_sec()
        self._outlet.send(verdict, now_sec)
        if self._operation.downstream:
            self._operation.downstream.note_sent(verdict.action, now_sec)

    def result(self) -> EpisodeResult:
        return self._operation.slices.result()

    def _on_trouble(self, cause: str, details: str) -> None:
        if not self.arbiter.latch:
            self.controls.disarm(cause, details)
        elif cause == "failure":
            self.get_logger().error(details)
        else:
            self.get_logger().warning(details, throttle_duration_sec=5.0)

    def _on_reset(self, trouble: str) -> None:
        self._link.sampler.forget()
        self._operation.allow(self._link.robot.reset_timeout_sec, self.now_sec())
        if trouble:
            self._on_trouble("reset_failed", trouble)

    def _on_other_teacher(self, teacher: TopicTeacher, answered: object) -> None:
        if teacher.error:  # it may have been a stop
            self.controls.disarm("bad_advice", teacher.error)
        self.follow()

    def _on_person(self, message: object, action: Array) -> None:
        self._outlet.hear_person(message, self.now_sec())
        self.arbiter.hear_person(action, self.now_sec())
        if self.arbiter.taken_over:
            self.follow()

    def _clock_stalled(self) -> bool:
        patience_sec = _CLOCK_STALL_SEC + 2 * self.arbiter.rules.period_sec
        return self.settings.use_sim_time and time.monotonic() - self._ticked_at > patience_sec


make = BridgeNode
