"""A bag of a robot's own topics, sampled through its mapping as the bridge would have done."""

import math
from collections import Counter, deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import EMPTY, Array, Episode, Observation, Source
from prsrl_ros.learning.task import Box
from prsrl_ros.learning.tracker import episode_from
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.robot import RobotConfig, Sampler
from prsrl_ros.robot.arbiter import Verdict
from prsrl_ros.robot.config import DEFAULT_AGE_PERIODS
from prsrl_ros.robot.downstream import Downstream
from prsrl_ros.robot.rules import make_rules
from prsrl_ros.robot.slices import Slices
from prsrl_ros.runs.bags.reader import Bag
from prsrl_ros.runs.recordings.limits import check_size
from prsrl_ros.runs.recordings.timeline import Timeline

_RELAY_MESSAGES = 3  # how far a multiplexer's output may lag behind the controller's


def mapped_episodes(bag: Bag, problem: Problem) -> list[Episode]:
    """Slices of `steps` periods each, by the robot's own time."""
    robot = problem.robot
    if robot is None:
        raise InputError(
            f"{bag.path} was not recorded by prsrl_ros: to read a robot's own topics, "
            "give the plant hardware and its config"
        )
    replay = _Replay(bag, problem, robot)
    episodes = [episode_from(seen, problem.task) for seen in replay.slices()]
    if replay.problems and not any(episode.valid.any() for episode in episodes):
        raise InputError(f"no step in {bag.path} is usable: {replay.problems.most_common(1)[0][0]}")
    return episodes


class _Commands:
    """The latest commands on one topic."""

    def __init__(self, robot: RobotConfig, bounds: Box, max_age_sec: float) -> None:
        self._robot = robot
        self._bounds = bounds
        self._max_age_sec = max_age_sec
        self._expires_sec = -math.inf
        self.recent: deque[Array] = deque(maxlen=_RELAY_MESSAGES)

    def receive(self, message: Any, now_sec: float) -> None:
        try:
            self.recent.append(self._bounds.clip(self._robot.read_action(message)))
            self._expires_sec = now_sec + self._max_age_sec
        except InputError:
            self._expires_sec = -math.inf

    def fresh(self, now_sec: float) -> bool:
        return now_sec <= self._expires_sec


class _Replay:
    def __init__(self, bag: Bag, problem: Problem, robot: RobotConfig) -> None:
        self._bag = bag
        self._settings = settings = problem.settings
        self._period_sec = problem.spec.period_sec
        self._sampler = Sampler(robot)
        self._was_reset = False  # the simulation, since the last sample
        self.problems: Counter[str] = Counter()
        self._inputs: dict[str, list[str]] = {}
        for name, source in robot.inputs.items():
            if not (topic := self._recorded(source.topic, source.type)):
                raise self._lacking(source.topic)
            self._inputs.setdefault(topic, []).append(name)
        frames = robot.frames
        named = {frames.topic: False, frames.static_topic: True} if robot.uses_frames else {}
        found = {self._recorded(name, frames.TYPE): static for name, static in named.items()}
        self._transforms = {topic: static for topic, static in found.items() if topic}
        sensors = [t for t, names in self._inputs.items() if set(names) - robot.setpoint_inputs]
        self._timeline = Timeline(bag, sensors)
        check_size(bag.path, self._timeline.duration_sec * robot.rate_hz, problem.spec)

        usual_age_sec = DEFAULT_AGE_PERIODS * self._period_sec
        roles = {"command": (robot.command.topic, usual_age_sec)}
        for role, part in (("teacher", robot.teacher), ("human", robot.human)):
            roles |= {role: (part.topic, part.max_age_sec)} if part else {}
        if settings.teacher_kind == "topic" and settings.teacher_name:
            roles["teacher"] = (settings.teacher_name, roles.get("teacher", roles["command"])[1])
        self._roles: dict[str, _Commands] = {}
        self._commands: dict[str, _Commands] = {}
        for role, (name, age_sec) in roles.items():
            if topic := self._recorded(name, robot.command.type):
                commands = _Commands(robot, problem.task.actions, age_sec)
                self._roles[role] = self._commands[topic] = commands
        if not self._roles.keys() - {"human"}:
            raise self._lacking(" or ".join(n for role, (n, _) in roles.items() if role != "human"))
        self._outcome_topic, self._downstream = "", None
        if robot.applied and (topic := self._recorded(robot.applied.topic, robot.command.type)):
            self._outcome_topic = topic
            self._downstream = Downstream(make_rules(problem), robot.applied.max_age_sec)
        self._read_action, self._bounds = robot.read_action, problem.task.actions

    def slices(self) -> Iterator[list[Observation]]:
        slices = Slices(self._settings.steps, self._period_sec)
        seen: list[Observation] = []
        action, source = EMPTY, Source.NONE
        for half, now_sec in enumerate(self._half_periods()):
            if half % 2:  # by now the controller has answered the period's state
                action, source = self._applied(now_sec)
                if seen and (teacher := self._roles.get("teacher")) and teacher.fresh(now_sec):
                    seen[-1].advice = teacher.recent[-1]
                continue
            sample = self._sampler.sample(now_sec, action)
            if self._was_reset:
                sample, self._was_reset = sample._replace(problem="the simulation was reset"), False
            self.problems[sample.problem or "no usable command is in force"] += 1
            if not seen:
                seen = [slices.start(1, sample)]
                continue
            observation = slices.step(sample, action, source, armed=False)
            observation.valid &= source is not Source.NONE
            seen.append(observation)
            if observation.ending:
                yield seen
                seen = [slices.go_on(observation)]
        if len(seen) > 1:
            yield seen

    def _half_periods(self) -> Iterator[float]:
        """Deliver the messages, stopping twice a period."""
        resets, halves, half_sec = 0, 0, self._period_sec / 2
        topics = [*self._inputs, *self._transforms, *self._commands, self._outcome_topic]
        for topic, time_ns, message in self._bag.messages(topics):
            now_sec = self._timeline.seconds(time_ns)
            # Sample a little after the first message, and so after all that share its rhythm.
            while (due_sec := (halves + 0.25) * half_sec) < now_sec:
                yield due_sec
                halves += 1
            if self._timeline.resets > resets:
                resets, self._was_reset = self._timeline.resets, True
                self._sampler.forget()
            for name in self._inputs.get(topic, ()):
                self._sampler.receive(name, message, now_sec)
            if topic in self._transforms:
                self._sampler.receive_transforms(message, now_sec, static=self._transforms[topic])
            if topic in self._commands:
                self._commands[topic].receive(message, now_sec)
            if self._downstream and topic == self._outcome_topic:
                self._hear_outcome(self._downstream, message, now_sec)

    def _hear_outcome(self, downstream: Downstream, message: Any, now_sec: float) -> None:
        try:
            downstream.hear(self._bounds.clip(self._read_action(message)), now_sec)
        except InputError:
            downstream.hear(EMPTY, now_sec)

    def _applied(self, now_sec: float) -> tuple[Array, Source]:
        """What was sent, or what came of it at the robot if that was recorded too."""
        action, source = self._sent(now_sec)
        if self._downstream is None or source is Source.NONE:
            return action, source
        self._downstream.note_sent(action, now_sec)
        outcome = self._downstream.applied(Verdict(action, source, ""), now_sec)
        return (outcome.action, outcome.source) if outcome else (EMPTY, Source.NONE)

    def _sent(self, now_sec: float) -> tuple[Array, Source]:
        """A person comes first, then the command topic, then the controller."""
        fresh = {role: c.recent for role, c in self._roles.items() if c.fresh(now_sec)}
        if "human" in fresh:
            return fresh["human"][-1], Source.HUMAN
        if "command" in fresh:
            action = fresh["command"][-1]
            relayed = any(np.allclose(action, advice) for advice in fresh.get("teacher", ()))
            ours = "teacher" in self._roles and not relayed
            return action, Source.LEARNER if ours else Source.TEACHER
        return (
            (fresh["teacher"][-1], Source.TEACHER) if "teacher" in fresh else (EMPTY, Source.NONE)
        )

    def _recorded(self, name: str, kind: str) -> str:
        """The topic's full name if the bag has it, else nothing."""
        topic = name if name[0] == "/" else f"/{self._settings.namespace}/{name}".replace("//", "/")
        if self._bag.types.get(topic, kind) != kind:
            raise InputError(f"{topic} in {self._bag.path} is {self._bag.types[topic]}, not {kind}")
        return topic if topic in self._bag.types else ""

    def _lacking(self, name: str) -> InputError:
        return InputError(
            f"{self._bag.path} has no message on {name} in namespace /{self._settings.namespace}, "
            f"only on {', '.join(sorted(self._bag.types))}"
        )
