"""In real time, how the teacher's advice reaches the arbiter: from a service or from a topic."""

import statistics
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from prsrl_interfaces.msg import Observation
from prsrl_interfaces.srv import Advise
from prsrl_ros.errors import InputError, RunError
from prsrl_ros.nodes import topics
from prsrl_ros.nodes.base import RunNode
from prsrl_ros.nodes.catch_up import CatchUpClient
from prsrl_ros.nodes.command_subscription import CommandSubscription
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.plants.plausible import plausible_vector
from prsrl_ros.robot.advice import Presence
from prsrl_ros.robot.arbiter import Arbiter
from prsrl_ros.robot.findings import Arrivals, Finding, Level

_WINDOW = 100


class TeacherFeed(ABC):
    """Checks each piece of advice, gives it to the arbiter, and then calls `on_advice`."""

    name: str
    teacher = 0  # of several

    def __init__(self, node: RunNode, problem: Problem, arbiter: Arbiter) -> None:
        self.on_advice: Callable[[Observation | None], None] = lambda answered: None
        self.error = ""  # what was wrong with the teacher's last word
        self._node = node
        self._problem = problem
        self._arbiter = arbiter
        self._beyond: deque[bool] = deque(maxlen=_WINDOW)

    @abstractmethod
    def show(self, observation: Observation) -> None:
        """Called once a period."""

    @abstractmethod
    def poll(self) -> None:
        """Called a few times a second."""

    @abstractmethod
    def _timing(self) -> Finding: ...

    def findings(self) -> list[Finding]:
        presence = self._presence()
        if presence is Presence.IDLE:
            return [Finding(Level.NOTE, f"the teacher is idle on {self._full_name}")]
        if presence in (Presence.GONE, Presence.UNREADABLE):
            spare = self.teacher and presence is Presence.GONE
            return [Finding(Level.NOTE if spare else Level.FAIL, self.trouble)]
        share = statistics.fmean(self._beyond)
        bounds = f"{share:.0%} of the teacher's actions are beyond the bounds"
        return [self._timing(), Finding(Level.NOTE if share else Level.OK, bounds)]

    @property
    def trouble(self) -> str:
        return self.error or f"the teacher is silent on {self._full_name}"

    @property
    def _full_name(self) -> str:
        return str(self._node.resolve_topic_name(self.name))

    def _presence(self) -> Presence:
        return self._arbiter.presence(self._node.now_sec())

    def _hear(self, read: Callable[[], Any], sent_sec: float, teacher: int) -> None:
        arbiter, bounds = self._arbiter, self._problem.task.actions
        try:
            advice = plausible_vector("teacher's action", read(), self._problem.spec.action_names)
        except (InputError, RunError) as error:
            self.error = f"{error} (on {self._full_name})"
            arbiter.advices[teacher].refuse()
        else:
            self.error = ""
            self._beyond.append(not bounds.contains(advice))
            advice = advice if arbiter.rules.transparent else bounds.clip(advice)
            arbiter.hear_teacher(advice, sent_sec, self._node.now_sec(), teacher)


class ServiceTeacher(TeacherFeed):
    """Our teacher node, or any other that offers the advice service, asked in every period."""

    def __init__(self, node: RunNode, problem: Problem, arbiter: Arbiter, name: str = "") -> None:
        super().__init__(node, problem, arbiter)
        self.name = name or problem.settings.teacher_name or topics.ADVISE_SERVICE
        self._client = CatchUpClient(node, Advise, self.name, self._on_reply)
        self._shown: deque[tuple[Observation, float, float]] = deque(maxlen=_WINDOW)
        self._latencies: deque[float] = deque(maxlen=_WINDOW)

    def show(self, observation: Observation) -> None:
        self._shown.appendleft((observation, self._node.now_sec(), time.monotonic()))
        self._client.tell(observation)
        self._client.ask()

    def poll(self) -> None:
        self._client.poll()

    def _on_reply(self, observation: Observation, reply: Advise.Response) -> None:
        for shown, shown_sec, asked_at in self._shown:
            if shown is observation:
                self._latencies.append(time.monotonic() - asked_at)
                self._hear_each(reply, shown_sec)
                self.on_advice(observation)
                return

    def _hear_each(self, reply: Advise.Response, sent_sec: float) -> None:
        def read(teacher: int) -> Any:
            if reply.error:
                raise RunError(reply.error)
            return actions[teacher]

        count = len(self._arbiter.advices)
        actions = np.reshape(reply.all_actions, (count, -1)) if count > 1 else [reply.action]
        for teacher, advice in enumerate(self._arbiter.advices):
            if count > 1 and not reply.error and np.isnan(actions[teacher]).all():
                advice.refuse()
            else:
                self._hear(partial(read, teacher), sent_sec, teacher)

    def _timing(self) -> Finding:
        allowed = self._problem.settings.deadline * self._arbiter.rules.period_sec
        median, worst = statistics.median(self._latencies), max(self._latencies)
        text = (
            f"the teacher answers on {self.name} in {1000 * median:.1f} ms, at worst "
            f"{1000 * worst:.1f} ms; the deadline is {1000 * allowed:.1f} ms"
        )
        return Finding.of(median < allowed, text)


class TopicTeacher(TeacherFeed):
    """An existing controller that just publishes its commands."""

    def __init__(
        self,
        node: RunNode,
        problem: Problem,
        arbiter: Arbiter,
        topic: topics.Topic,
        read: Callable[[Any], Any],
        teacher: int = 0,
    ) -> None:
        super().__init__(node, problem, arbiter)
        self.name, self.teacher = topic.name, teacher
        self.message: Any = None  # the latest
        self.on_message: Callable[[Any, float, int], None] = lambda *heard: None
        self._read = read
        self._arrivals = Arrivals(arbiter.rules.advice_max_age_sec)
        self.subscription = CommandSubscription(node, topic, self._on_message)

    def show(self, observation: Observation) -> None:
        """It has its own eyes."""

    def poll(self) -> None:
        self.subscription.adapt()

    def _presence(self) -> Presence:
        super()._presence()  # by which the arbiter excuses a stall of ours
        return self._arbiter.advices[self.teacher].presence(self._node.now_sec())

    def _on_message(self, message: Any) -> None:
        self.message, now_sec = message, self._node.now_sec()
        self._arrivals.note(now_sec, after_rest=self._arbiter.advices[self.teacher].at_rest)
        self.on_message(message, now_sec, self.teacher)
        self._hear(lambda: self._read(message), now_sec, self.teacher)
        self.on_advice(None)

    def _timing(self) -> Finding:
        return self._arrivals.finding(f"the teacher commands on {self._full_name}")
