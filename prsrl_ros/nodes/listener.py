"""`prsrl init`: listens to all of a robot's topics. It has no way to command."""

import os
import time
from functools import partial
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rosgraph_msgs.msg import Clock as ClockMessage

from prsrl_ros.errors import InputError
from prsrl_ros.nodes.executor import spin
from prsrl_ros.nodes.inputs import AdaptiveSubscription, GoalSubscription, message_type
from prsrl_ros.nodes.topics import Topic
from prsrl_ros.robot.draft import Survey

_LOOK_SEC = 0.2
_SETTLE_SEC = 2.0  # for discovery, before which some topics would seem slower than they are


class _Listener(Node):
    def __init__(self, survey: Survey, patience_sec: float) -> None:
        super().__init__(f"init_{os.getpid()}")
        self._survey = survey
        self._patience_sec = patience_sec
        self._subscriptions_by_topic: dict[str, AdaptiveSubscription] = {}
        self._started_at = self._advanced_at = time.monotonic()
        self._simulated_sec: float | None = None
        AdaptiveSubscription(self, Topic("/clock", ClockMessage), self._on_clock)
        self.create_timer(_LOOK_SEC, self._look, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def is_done(self) -> bool:
        """Or has waited in vain for the controller, or for a simulation that is paused."""
        waits = self._simulated_sec is not None or not self._survey.has_started
        gave_up = waits and time.monotonic() - self._advanced_at > self._patience_sec
        return gave_up or self._survey.is_over(self._now_sec())

    def _now_sec(self) -> float:
        return time.monotonic() if self._simulated_sec is None else self._simulated_sec

    def _on_clock(self, message: ClockMessage) -> None:
        now_sec = message.clock.sec + message.clock.nanosec / 1e9
        if self._simulated_sec is None or now_sec < self._simulated_sec:
            self._survey.change_clock(now_sec)
        if now_sec != self._simulated_sec and self._survey.has_started:
            self._advanced_at = time.monotonic()
        self._simulated_sec = now_sec

    def _look(self) -> None:
        known, survey = self._subscriptions_by_topic, self._survey
        for topic, (kind, *_) in self.get_topic_names_and_types():
            if topic in known or topic in survey.skipped or not survey.wants(topic, kind):
                continue
            try:
                take = partial(self._take, topic, kind)
                known[topic] = GoalSubscription(
                    self, Topic(topic, message_type(kind)), take, all_history=True
                )
            except InputError as error:
                survey.skipped[topic] = str(error)
        for subscription in known.values():
            subscription.adapt()

    def _take(self, topic: str, kind: str, message: Any) -> None:
        settled = time.monotonic() - self._started_at > _SETTLE_SEC
        if settled or not self._survey.may_teach(topic, kind):
            self._survey.add(topic, kind, message, self._now_sec())


def listen(survey: Survey, patience_sec: float) -> None:
    node = _Listener(survey, patience_sec)
    try:
        spin(node, until=node.is_done)
    finally:
        node.destroy_node()
