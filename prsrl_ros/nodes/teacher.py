"""The teacher node: a Python function or class behind the advice service."""

from prsrl_interfaces.msg import Observation
from prsrl_interfaces.srv import Advise
from prsrl_ros.errors import RunError
from prsrl_ros.nodes import convert, topics
from prsrl_ros.nodes.base import RunNode
from prsrl_ros.nodes.catch_up import Replayer
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.settings import Settings


class TeacherNode(RunNode):
    def __init__(self, settings: Settings) -> None:
        self._teacher = make_problem(settings).make_teacher()
        super().__init__("teacher", settings)
        self.create_service(Advise, topics.ADVISE_SERVICE, Replayer(self._advise))

    def _advise(self, observations: list[Observation], response: Advise.Response) -> None:
        try:
            action = self._teacher.advise(map(convert.observation_from, observations))
            response.action = convert.doubles(action)
        except RunError as error:
            response.error = str(error)


make = TeacherNode
