"""All that we hear from a robot, and the checks on it. Nothing here can command."""

import math
import time
from collections.abc import Callable
from itertools import chain
from typing import Any

from sensor_msgs.msg import Joy

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import EMPTY, Array
from prsrl_ros.nodes.base import RunNode
from prsrl_ros.nodes.command_subscription import CommandSubscription
from prsrl_ros.nodes.inputs import AdaptiveSubscription, message_type, wrong_type
from prsrl_ros.nodes.neighbours import Neighbours
from prsrl_ros.nodes.rating_inputs import RatingInputs
from prsrl_ros.nodes.sensing import Sensing
from prsrl_ros.nodes.shared_inputs import SharedInput
from prsrl_ros.nodes.teacher_feeds import ServiceTeacher, TeacherFeed, TopicTeacher
from prsrl_ros.nodes.topics import Topic
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.plants.ratings import Ratings
from prsrl_ros.robot import RobotConfig
from prsrl_ros.robot.advice import Presence
from prsrl_ros.robot.arbiter import Arbiter
from prsrl_ros.robot.findings import Finding, Level
from prsrl_ros.robot.operation import Operation


def checked_robot(problem: Problem) -> RobotConfig:
    """The mapping, once its types are loaded and are seen to have its fields."""
    if problem.robot is None:
        raise InputError(f"the {problem.settings.plant} plant is simulated: this needs hardware")
    problem.robot.check_fields(lambda name: message_type(name)())
    return problem.robot


DISCOVERY_SEC = 4.0  # a node that was missed at the start announces itself again within 3 s


class RobotLink:
    def __init__(self, node: RunNode, problem: Problem, arbiter: Arbiter, advise: str = "") -> None:
        self.robot = robot = checked_robot(problem)
        robot.check_topics(node.resolve_topic_name)
        self.command_type = message_type(robot.command.type)
        ratings = Ratings.of(problem.settings)
        self.operation = Operation(robot, arbiter, problem.settings.steps, ratings)
        self.sampler = self.operation.sampler
        self.on_person: Callable[[Any, Array], None] = lambda message, action: None
        self._node = node
        self._discovered_at = time.monotonic() + DISCOVERY_SEC
        self._problem = problem
        self._arbiter = arbiter
        self._held_until_sec = -math.inf
        self._commanders = {
            source: CommandSubscription(node, Topic(source.topic, self.command_type), hear)
            for source, hear in ((robot.human, self._on_person), (robot.applied, self._on_applied))
            if source
        }
        if robot.deadman:
            AdaptiveSubscription(node, Topic(robot.deadman.topic, Joy), self._on_joy)
        self._buttons = RatingInputs(node, problem.settings, ratings, robot.deadman)
        self.streams = self._topic_teachers() if arbiter.rules.teacher_streams else []
        """The teachers on topics, of which `teacher` is the first."""
        self.teacher: TeacherFeed = (
            self.streams[0] if self.streams else ServiceTeacher(node, problem, arbiter, advise)
        )
        commands = [teacher.subscription for teacher in self.streams]
        self.sensing = Sensing(node, robot, self.sampler, commands)
        streamed = self.streams[0].subscription.name if self.streams else ""
        self.neighbours = Neighbours(node, robot, streamed)
        sensors = {name for entry in robot.state for name in entry.whole.inputs}
        self._sensors = [
            SharedInput(node, self.neighbours, robot, name)
            for name in sorted(sensors - robot.setpoint_inputs)
        ]

    def watch_dead_man(self) -> None:
        """Call once a period."""
        if deadman := self.robot.deadman:
            left_sec = self._held_until_sec - self._node.now_sec()
            self._arbiter.hear_dead_man(held=0 <= left_sec <= deadman.max_age_sec + 1e-6)

    def poll(self) -> None:
        self.sensing.adapt()
        self._buttons.adapt()
        for subscription in self._commanders.values():
            subscription.adapt()
        for other in self.streams[1:]:
            other.poll()

    def rivalry(self) -> str:
        """Every second source for something that we rely on, or nothing."""
        robot, teacher, neighbours = self.robot, self.teacher, self.neighbours
        rivals = [neighbours.rivalry(), *(sensor.rivalry() for sensor in self._sensors)]
        rivals += [neighbours.second_publisher(each.subscription.name) for each in self.streams]
        if not self.streams:
            ours = self._problem.settings.teacher_kind == "code"
            rivals.append(neighbours.second_server(teacher.name, respawns=ours))
        if robot.reset_service:
            rivals.append(neighbours.second_server(robot.reset_service))
        return "; ".join(filter(None, rivals))

    def findings(self) -> list[Finding]:
        return [
            *map(self.sensing.finding, self.robot.inputs),
            *self._state_findings(),
            *(Finding(Level.FAIL, text) for text in self.sampler.frame_mismatches()),
            *chain(*map(self._teacher_findings, [self.teacher, *self.streams[1:]])),
            *self._command_findings(),
            *self._buttons.findings(),
        ]

    def _topic_teachers(self) -> list[TopicTeacher]:
        node, problem, robot = self._node, self._problem, self.robot
        settings, resolve = problem.settings, node.resolve_topic_name
        first = settings.teacher_name or (robot.teacher.topic if robot.teacher else "")
        others = [settings.changed(teacher=name).teacher_name for name in settings.other_teachers]
        if resolve(first) == resolve(robot.command.topic):
            raise InputError(f"the teacher and robot.command are both on {first}: remap one")
        parts = filter(None, [robot.command, robot.human, robot.applied])
        taken = {resolve(first), *(resolve(part.topic) for part in parts)}
        for name in others:
            if not name or resolve(name) in taken:
                raise InputError(f"other_teachers: 'topic:{name}' must name a topic of its own")
            taken.add(resolve(name))
        topics = (Topic(name, self.command_type) for name in (first, *others))
        return [
            TopicTeacher(node, problem, self._arbiter, topic, robot.read_action, teacher)
            for teacher, topic in enumerate(topics)
        ]

    def _on_person(self, message: Any) -> None:
        if len(action := self._action_in(message, "human")):
            self.on_person(message, action)

    def _on_applied(self, message: Any) -> None:
        assert self.operation.downstream
        self.operation.downstream.hear(self._action_in(message, "applied"), self._node.now_sec())

    def _action_in(self, message: Any, role: str) -> Array:
        try:
            return self.robot.read_action(message)
        except InputError as error:
            self._node.get_logger().error(f"robot.{role}: {error}", throttle_duration_sec=1.0)
            return EMPTY

    def _on_joy(self, joy: Joy) -> None:
        deadman = self.robot.deadman
        held = deadman is not None and deadman.is_held(joy)
        self._held_until_sec = (
            self._node.now_sec() + deadman.max_age_sec if deadman and held else -math.inf
        )
        self._arbiter.hear_dead_man(held=held)

    def _state_findings(self) -> list[Finding]:
        sample, spec = self.operation.latest, self._problem.spec
        if sample.problem:
            idle = self._arbiter.presence(self._node.now_sec()) is Presence.IDLE
            goalless = idle and self.sampler.faulty <= self.robot.setpoint_inputs
            return [Finding(Level.NOTE if goalless else Level.FAIL, sample.problem)]
        values = ", ".join(
            f"{n} {x:.3g}" for n, x in zip(spec.state_names, sample.state, strict=True)
        )
        sizes = f"{len(spec.state_names)} state entries and {len(spec.action_names)} actions"
        findings = [Finding(Level.OK, f"{sizes} at {self.robot.rate_hz:g} Hz; now {values}")]
        if sample.failed:
            findings.append(Finding(Level.FAIL, f"the robot has failed: {self.sampler.cause}"))
        elif not self._problem.task.soft_limits.contains(sample.state):
            findings.append(Finding(Level.NOTE, "the state is beyond the soft limits"))
        return findings

    def _teacher_findings(self, teacher: TeacherFeed) -> list[Finding]:
        if not isinstance(teacher, TopicTeacher):
            return teacher.findings()
        topic = teacher.subscription
        if wrong := wrong_type(topic.name, topic.publishers(), self.robot.command.type):
            return [wrong]
        findings = teacher.findings()
        if teacher.message is not None and not teacher.error:
            others = self.robot.command.unmapped(teacher.message, self.command_type())
            text = f"the teacher alone sets {', '.join(others)}, which we pass on"
            findings += [Finding(Level.NOTE, text)] if others else []
        return findings

    def _command_findings(self) -> list[Finding]:
        robot, neighbours = self.robot, self.neighbours
        name, wanted = neighbours.command, robot.command.type
        trouble = self.rivalry()
        if not trouble and time.monotonic() < self._discovered_at:
            trouble = f"it is too soon to tell what else commands {name}"
        findings = [
            wrong_type(name, neighbours.listeners(name), wanted, "subscriber")
            or Finding(Level.OK, f"{name} ({wanted}) has a subscriber"),
            Finding.of(not trouble, trouble or "nothing that we rely on has a second source"),
            neighbours.backing_finding(),
            *(Finding(Level.OK, entry.allowance_text) for entry in robot.action),
        ]
        if robot.applied and (applied := self._commanders[robot.applied]):
            findings += filter(None, [wrong_type(applied.name, applied.publishers(), wanted)])
        service = robot.reset_service and self._node.resolve_service_name(robot.reset_service)
        if service and not self._node.count_services(service):
            findings.append(Finding(Level.FAIL, f"{service} is not offered"))
        return findings
