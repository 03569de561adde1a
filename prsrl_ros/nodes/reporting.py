"""What the plant and the bridge both publish: observations, progress and episode results."""

from abc import ABC, abstractmethod

from prsrl_interfaces import msg
from prsrl_ros.learning.experience import Observation
from prsrl_ros.nodes import convert, topics
from prsrl_ros.nodes.base import RunNode
from prsrl_ros.plants.tally import EpisodeResult
from prsrl_ros.settings import Settings


class ReportingNode(RunNode, ABC):
    keeps_time = True

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self.latest = msg.Observation()
        self._observations = self.advertise(topics.OBSERVATION)
        self._results = self.advertise(topics.EPISODE_RESULT)
        self._progress = self.advertise(topics.PROGRESS)

    @abstractmethod
    def result(self) -> EpisodeResult:
        """The episode so far."""

    def report(self, observation: Observation) -> None:
        message = convert.observation_message(observation, self.stamp())
        self.publish(message, self.result() if observation.ending else None)

    def publish(self, observation: msg.Observation, result: EpisodeResult | None = None) -> None:
        self.latest = observation
        self._observations.publish(observation)
        if result is not None:
            self._results.publish(convert.result_message(result))

    def chores(self) -> None:
        self._progress.publish(convert.result_message(self.result()))
