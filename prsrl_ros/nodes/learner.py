"""The learner node: for each observation, query the case base, apply the gate, and command."""

from prsrl_interfaces import msg
from prsrl_interfaces.srv import Advise, Query
from prsrl_ros.errors import RunError
from prsrl_ros.learning.actor import Choice
from prsrl_ros.learning.experience import EMPTY, Array, Observation
from prsrl_ros.learning.methods import make_actor
from prsrl_ros.nodes import convert, topics
from prsrl_ros.nodes.base import RunNode
from prsrl_ros.nodes.catch_up import CatchUpClient
from prsrl_ros.nodes.parameters import allow_retuning
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.plants.teachers import checked_advice
from prsrl_ros.settings import Settings


class LearnerNode(RunNode):
    """In real time it only proposes: the arbiter has the teacher's advice, and the last word."""

    def __init__(self, settings: Settings) -> None:
        self._problem = make_problem(settings)
        self._actor = make_actor(settings, self._problem.task)
        super().__init__("learner", settings)
        self._latest = msg.Observation()
        self._commands = self.advertise(topics.COMMAND)
        self._case_base = CatchUpClient(self, Query, topics.QUERY_SERVICE, self._on_suggestion)
        self.subscribe(topics.OBSERVATION, self._on_observation, history=not settings.realtime)
        allow_retuning(self, self._actor)

    def chores(self) -> None:
        self._case_base.poll()

    def awaited(self) -> str:
        return self._waiting_on(self._case_base, "case base")

    def _waiting_on(self, client: CatchUpClient, who: str) -> str:
        step = f"episode {self._latest.episode}, step {self._latest.step}"
        return f"the {who} to answer on {client.name} ({step})" if client.busy else ""

    def _on_observation(self, observation: msg.Observation) -> None:
        self._latest = observation
        self._case_base.tell(observation)
        self._case_base.ask()

    def _on_suggestion(self, observation: msg.Observation, reply: Query.Response) -> None:
        if observation is self._latest and not observation.ending:
            suggestion = convert.suggestion_from(reply.suggestion)
            self._act(self._actor.choose(Observation.of(observation), suggestion))

    def _act(self, choice: Choice) -> None:
        self._command(choice, choice.action)

    def _command(self, choice: Choice, action: Array) -> None:
        self._commands.publish(convert.command_message(self._latest, choice, action))


class LockstepLearnerNode(LearnerNode):
    """In lockstep it asks the teacher itself, before the case base, and its decision is final."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._decisions = self.advertise(topics.DECISION)
        self._advice = EMPTY
        advise = settings.teacher_name or topics.ADVISE_SERVICE
        self._teacher = CatchUpClient(self, Advise, advise, self._on_advice)

    def chores(self) -> None:
        super().chores()
        self._teacher.poll()

    def awaited(self) -> str:
        return super().awaited() or self._waiting_on(self._teacher, "teacher")

    def _on_observation(self, observation: msg.Observation) -> None:
        if observation.ending:
            super()._on_observation(observation)
        else:
            self._latest = observation
            self._teacher.tell(observation)
            self._teacher.ask()

    def _on_advice(self, observation: msg.Observation, reply: Advise.Response) -> None:
        if reply.error:
            raise RunError(reply.error)
        self._advice = checked_advice(reply.action, self._problem.spec, self._problem.task)
        if observation is self._latest:
            observation.advice = convert.doubles(self._advice)
            observation.all_advice = reply.all_actions
            super()._on_observation(observation)

    def _act(self, choice: Choice) -> None:
        self._command(choice, choice.with_advice(self._advice))

    def _command(self, choice: Choice, action: Array) -> None:
        super()._command(choice, action)
        # Unheard, it would still cost a twentieth of the step. A recorder may not be matched yet.
        if self.settings.record or self._decisions.get_subscription_count():
            self._decisions.publish(convert.decision_message(self._latest, choice))


def make(settings: Settings) -> LearnerNode:
    return LearnerNode(settings) if settings.realtime else LockstepLearnerNode(settings)
