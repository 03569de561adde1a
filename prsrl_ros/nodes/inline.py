"""The learner and the case base inside the bridge or plant, with calls in the place of messages."""

import sys

from rclpy.node import Node

from prsrl_interfaces import msg
from prsrl_ros.learning.actor import Choice
from prsrl_ros.learning.experience import Observation
from prsrl_ros.learning.methods import make_actor
from prsrl_ros.nodes import convert, topics
from prsrl_ros.nodes.base import RunNode
from prsrl_ros.nodes.cases import Cases
from prsrl_ros.nodes.parameters import allow_retuning, declare_settings
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.runs.worker import Worker

_SWITCH_SEC = 1e-4  # the longest that the worker's threads may keep a period waiting


class InlineLearner:
    """It publishes what those two nodes would, and `learner` is still there for its parameters."""

    def __init__(self, host: RunNode, problem: Problem, worker: Worker) -> None:
        sys.setswitchinterval(_SWITCH_SEC)
        self.cases = Cases(host, problem, worker)
        self._actor = make_actor(problem.settings, problem.task)
        self._commands = host.advertise(topics.COMMAND)
        self._recorded = problem.settings.record
        guest = Node("learner", namespace=host.get_namespace(), context=host.context)
        declare_settings(guest, problem.settings)
        allow_retuning(guest, self._actor)
        host.guests.append(guest)

    def answer(self, messages: list[msg.Observation]) -> Choice | None:
        """The choice for the last of these observations, unless it ends an episode."""
        for message in messages:
            observation = Observation.of(message)
            suggestion = self.cases.suggest(observation)
        return None if observation.ending else self._actor.choose(observation, suggestion)

    def publish(self, observation: msg.Observation, choice: Choice) -> None:
        if self._recorded or self._commands.get_subscription_count():
            self._commands.publish(convert.command_message(observation, choice, choice.action))
