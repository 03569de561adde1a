"""A simulated plant that never waits."""

from dataclasses import replace

import numpy as np
from std_msgs.msg import Float64MultiArray

from prsrl_interfaces import msg
from prsrl_ros.errors import RunError
from prsrl_ros.learning.experience import Array, Observation, Source
from prsrl_ros.nodes import convert, topics
from prsrl_ros.nodes.arbitrating import ArbitratingNode
from prsrl_ros.nodes.rating_inputs import RatingInputs
from prsrl_ros.nodes.scene import make_scene
from prsrl_ros.nodes.teacher_feeds import ServiceTeacher, TopicTeacher
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.plants.plausible import plausible_vector
from prsrl_ros.plants.simulation import Simulation
from prsrl_ros.plants.tally import EpisodeResult
from prsrl_ros.robot.arbiter import Verdict
from prsrl_ros.robot.findings import Finding
from prsrl_ros.robot.operation import Period
from prsrl_ros.settings import Settings


class RealtimePlantNode(ArbitratingNode):
    """Nothing real can break, so it arms itself for each episode, unless a person disarmed it."""

    def __init__(self, settings: Settings) -> None:
        self._problem = problem = make_problem(settings)
        self._simulation = Simulation(problem.make_plant(), settings)
        self._simulation.start(0)
        self._simulation.plant.step(settings.stop_command)  # the first step may compile code
        super().__init__("plant", problem)
        self._scene = make_scene(self, self._simulation.plant)
        self._in_force = Verdict(np.array(settings.stop_command), Source.NONE, "")
        self._states = self.advertise(topics.STATE)
        self._applied = self.advertise(topics.APPLIED)
        self.subscribe(topics.HUMAN_COMMAND, self._on_person)
        self._buttons = RatingInputs(self, settings, self._simulation.ratings)
        if settings.teacher_kind == "topic":
            topic = topics.Topic(settings.teacher_name or "teacher_command", Float64MultiArray)
            self.teacher = TopicTeacher(self, problem, self.arbiter, topic, lambda m: m.data)
        else:
            self.teacher = ServiceTeacher(self, problem, self.arbiter)

    def first(self, episode: int, carry: Array) -> Observation:
        return self._simulation.start(episode, carry)

    def next(self, verdict: Verdict) -> Period:
        action, source = self._in_force.action, self._in_force.source
        return Period(self._simulation.step(action, source, self.arbiter.armed))

    def next_episode(self, last: Observation) -> Period:
        self.on_start()
        return Period(self._simulation.start(last.episode + 1))

    def findings(self) -> list[Finding]:
        return super().findings() + self.teacher.findings()

    def chores(self) -> None:
        self._buttons.adapt()
        super().chores()

    def on_start(self) -> None:
        if self.arbiter.latch in ("shadow", "teacher_missing"):
            self.controls.arm()

    def apply(self, verdict: Verdict) -> None:
        """The plant stood still during a stall of ours, so the teacher's last advice is good."""
        if not len(verdict.action):
            verdict = replace(verdict, action=self.arbiter.advice.action)
        self._in_force = verdict
        if self.arbiter.rules.teacher_streams:
            self._applied.publish(Float64MultiArray(data=convert.doubles(verdict.action)))

    def show_teacher(self, observation: msg.Observation) -> None:
        super().show_teacher(observation)
        if self.arbiter.rules.teacher_streams:
            self._states.publish(Float64MultiArray(data=observation.state))
        self._scene(observation)

    def result(self) -> EpisodeResult:
        return self._simulation.result()

    def _on_person(self, message: Float64MultiArray) -> None:
        try:
            action = plausible_vector(
                "human command", message.data, self._problem.spec.action_names
            )
        except RunError as error:
            self.get_logger().error(str(error), throttle_duration_sec=1.0)
        else:
            self.arbiter.hear_person(self._problem.task.actions.clip(action), self.now_sec())
            self.follow()
