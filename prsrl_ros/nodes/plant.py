"""The plant node: a simulated plant, in lockstep or in real time."""

from functools import partial

import numpy as np

from prsrl_interfaces import msg
from prsrl_ros.learning.experience import Observation, Source
from prsrl_ros.nodes import convert, topics
from prsrl_ros.nodes.pace import Pace
from prsrl_ros.nodes.reporting import ReportingNode
from prsrl_ros.nodes.scene import make_scene
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.plants.simulation import Simulation
from prsrl_ros.plants.tally import EpisodeResult
from prsrl_ros.settings import Settings
from prsrl_ros.settings.rating import require_rater


class LockstepPlantNode(ReportingNode):
    """Waits for each command, and for the monitor's word before each episode."""

    patience = 3.0

    def __init__(self, settings: Settings) -> None:
        require_rater(settings)
        self._simulation = Simulation(make_problem(settings).make_plant(), settings)
        super().__init__("plant", settings)
        self._scene = make_scene(self, self._simulation.plant)
        self._pace = Pace(self)
        self.subscribe(topics.COMMAND, self._on_command)

    def result(self) -> EpisodeResult:
        return self._simulation.result()

    def awaited(self) -> str:
        latest = self.latest
        if not latest.episode or latest.ending:
            return f"the monitor to start episode {latest.episode + 1}"
        command = f"the learner's command (episode {latest.episode}, step {latest.step})"
        return self._pace.awaited() or command

    def on_run_status(self, status: msg.RunStatus) -> None:
        super().on_run_status(status)
        if not status.finished and status.episode >= self.latest.episode:
            self._show(self._simulation.start(status.episode + 1, np.array(status.carry)))

    def _on_command(self, command: msg.Command) -> None:
        if convert.answers(command, self.latest) and self.latest.episode and not self.latest.ending:
            self._pace.before_step(self.latest, partial(self._step, command))

    def _step(self, command: msg.Command) -> None:
        self._show(self._simulation.step(np.array(command.action), Source(command.source)))

    def _show(self, observation: Observation) -> None:
        self.report(observation)
        self._scene(self.latest)


def make(settings: Settings) -> ReportingNode:
    if not settings.realtime:
        return LockstepPlantNode(settings)
    from prsrl_ros.nodes.realtime_plant import RealtimePlantNode

    return RealtimePlantNode(settings)
