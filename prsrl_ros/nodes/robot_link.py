"""All that we hear from a robot, and the checks on it. Nothing here can command."""

import math
import time
from typing import Any

from sensor_msgs.msg import Joy

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.nodes.base import RunNode
from prsrl_ros.nodes.inputs import AdaptiveSubscription, message_type, wrong_type
from prsrl_ros.nodes.sensing import Sensing
from prsrl_ros.nodes.teacher_feeds import ServiceTeacher, TeacherFeed, TopicTeacher
from prsrl_ros.nodes.topics import Topic
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.robot import RobotConfig, Sample, Sampler
from prsrl_ros.robot.arbiter import Arbiter
from prsrl_ros.robot.findings import Finding, Level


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
        self.sampler = Sampler(robot)
        self.latest: Sample = self.sampler.sample(node.now_sec())
        self.persons_message: Any = None
        self._node = node
        self._discovered_at = time.monotonic() + DISCOVERY_SEC
        self._problem = problem
        self._arbiter = arbiter
        self._held_until_sec = -math.inf
        self.sensing = Sensing(node, robot, self.sampler)
        if robot.human:
            AdaptiveSubscription(node, Topic(robot.human.topic, self.command_type), self._on_person)
        if robot.deadman:
            AdaptiveSubscription(node, Topic(robot.deadman.topic, Joy), self._on_joy)
        self.teacher = self._make_teacher(advise)

    def sample(self, applied: Array | None = None) -> Sample:
        """Call once a period."""
        now_sec = self._node.now_sec()
        if deadman := self.robot.deadman:
            left_sec = self._held_until_sec - now_sec
            self._arbiter.hear_dead_man(held=0 <= left_sec <= deadman.max_age_sec + 1e-6)
        self.latest = self.sampler.sample(now_sec, applied)
        return self.latest

    def poll(self) -> None:
        self.sensing.adapt()

    def rivalry(self) -> str:
        """Who else publishes on the command topic, if anyone."""
        node = self._node
        name = node.resolve_topic_name(self.robot.command.topic)
        rivals = [
            f"{other.node_namespace.rstrip('/')}/{other.node_name}"
            for other in node.get_publishers_info_by_topic(name)
            if (other.node_namespace, other.node_name) != (node.get_namespace(), node.get_name())
        ]
        return f"{', '.join(rivals)} commands {name}" if rivals else ""

    def findings(self) -> list[Finding]:
        return [
            *map(self.sensing.finding, self.robot.inputs),
            *self._state_findings(),
            *self._teacher_findings(),
            *self._command_findings(),
        ]

    def _make_teacher(self, advise: str) -> TeacherFeed:
        node, problem, robot = self._node, self._problem, self.robot
        if not self._arbiter.rules.teacher_streams:
            return ServiceTeacher(node, problem, self._arbiter, advise)
        name = problem.settings.teacher_name or (robot.teacher.topic if robot.teacher else "")
        if node.resolve_topic_name(name) == node.resolve_topic_name(robot.command.topic):
            raise InputError(f"the teacher and robot.command are both on {name}: remap one")
        topic = Topic(name, self.command_type)
        return TopicTeacher(node, problem, self._arbiter, topic, robot.read_action)

    def _on_person(self, message: Any) -> None:
        try:
            action = self._problem.task.actions.clip(self.robot.read_action(message))
        except InputError as error:
            self._node.get_logger().error(f"robot.human: {error}", throttle_duration_sec=1.0)
        else:
            self.persons_message = message
            self._arbiter.hear_person(action, self._node.now_sec())

    def _on_joy(self, joy: Joy) -> None:
        deadman = self.robot.deadman
        held = deadman is not None and deadman.is_held(joy)
        self._held_until_sec = (
            self._node.now_sec() + deadman.max_age_sec if deadman and held else -math.inf
        )
        self._arbiter.hear_dead_man(held=held)

    def _state_findings(self) -> list[Finding]:
        sample, spec = self.latest, self._problem.spec
        if sample.problem:
            return [Finding(Level.FAIL, sample.problem)]
        values = ", ".join(
            f"{n} {x:.3g}" for n, x in zip(spec.state_names, sample.state, strict=True)
        )
        sizes = f"{len(spec.state_names)} state entries and {len(spec.action_names)} actions"
        findings = [Finding(Level.OK, f"{sizes} at {self.robot.rate_hz:g} Hz; now {values}")]
        if sample.failed:
            findings.append(
                Finding(Level.FAIL, "the robot is beyond its limits, or says it failed")
            )
        elif not self._problem.task.soft_limits.contains(sample.state):
            findings.append(Finding(Level.NOTE, "the state is beyond the soft limits"))
        return findings

    def _teacher_findings(self) -> list[Finding]:
        teacher = self.teacher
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
        node, command = self._node, self.robot.command
        name = node.resolve_topic_name(command.topic)
        trouble = self.rivalry()
        if not trouble and time.monotonic() < self._discovered_at:
            trouble = f"it is too soon to tell what else commands {name}"
        listeners = node.get_subscriptions_info_by_topic(name)
        listeners = [other for other in listeners if other.node_name != "recorder"]
        return [
            wrong_type(name, listeners, command.type, "subscriber")
            or Finding(Level.OK, f"{name} ({command.type}) has a subscriber"),
            Finding.of(not trouble, trouble or f"nothing else commands {name}"),
        ]
