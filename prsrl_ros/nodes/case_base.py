"""The case-base node: answers queries from a snapshot, and learns from them between episodes."""

from contextlib import ExitStack

from prsrl_interfaces import msg
from prsrl_interfaces.srv import Query
from prsrl_ros.learning.experience import Observation
from prsrl_ros.nodes import convert, topics
from prsrl_ros.nodes.base import RunNode
from prsrl_ros.nodes.cases import Cases, open_worker
from prsrl_ros.nodes.catch_up import Replayer
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.settings import Settings


class CaseBaseNode(RunNode):
    def __init__(self, settings: Settings) -> None:
        problem = make_problem(settings)
        self._resources = ExitStack()
        worker = self._resources.enter_context(open_worker(problem))
        super().__init__("case_base", settings)
        self._cases = Cases(self, problem, worker)
        self.create_service(Query, topics.QUERY_SERVICE, Replayer(self._query))

    def chores(self) -> None:
        self._cases.poll()

    def awaited(self) -> str:
        return self._cases.pace.awaited()

    def destroy_node(self) -> None:
        self._cases.close()
        self._resources.close()
        super().destroy_node()

    def _query(self, observations: list[msg.Observation], response: Query.Response) -> None:
        for observation in observations:
            suggestion = self._cases.suggest(Observation.of(observation))
        convert.fill_suggestion(response.suggestion, suggestion)


make = CaseBaseNode
