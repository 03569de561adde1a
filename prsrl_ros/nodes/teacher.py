"""The teacher node: Python functions or classes behind the advice service."""

from prsrl_interfaces import msg
from prsrl_interfaces.srv import Advise
from prsrl_ros.errors import RunError
from prsrl_ros.learning.experience import Observation
from prsrl_ros.nodes import convert, topics
from prsrl_ros.nodes.base import RunNode
from prsrl_ros.nodes.catch_up import Replayer
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.plants.teachers import Teachers
from prsrl_ros.settings import Settings


def advice_server(teachers: Teachers) -> Replayer:
    def advise(observations: list[msg.Observation], response: Advise.Response) -> None:
        try:
            seen = list(map(Observation.of, observations))
            response.action = convert.doubles(teachers.advise(seen))
            response.all_actions = convert.doubles(seen[-1].all_advice)
        except RunError as error:
            response.error = str(error)

    return Replayer(advise)


def make(settings: Settings) -> RunNode:
    teachers = make_problem(settings).make_teacher()
    node = RunNode("teacher", settings)
    node.create_service(Advise, topics.ADVISE_SERVICE, advice_server(teachers))
    return node
