"""The gates of section 4.1.3: other ways to decide that the teacher acts."""

import math

from prsrl_ros.learning.experience import Observation
from prsrl_ros.learning.gates import BLEND, Gate, GateFactory, sigmoid, stateless, step
from prsrl_ros.learning.policy import Suggestion
from prsrl_ros.learning.task import Task
from prsrl_ros.settings import Settings


def reuse(observation: Observation, _: Suggestion, settings: Settings) -> float:
    """Fernández and Veloso's π-reuse: the teacher starts each episode, and fades out."""
    return settings.reuse * settings.reuse_decay**observation.step


def uniform(_: Observation, __: Suggestion, settings: Settings) -> float:
    """Clouse's uniform asking."""
    return settings.ask_share


def confidence(_: Observation, suggestion: Suggestion, settings: Settings) -> float:
    """Torrey and Taylor: the teacher's share of the two confidences. The learner's is visits."""
    return settings.teacher_confidence / (settings.teacher_confidence + suggestion.visits)


def blend(observation: Observation, suggestion: Suggestion, settings: Settings) -> float:
    """Rosenstein and Barto: the teacher's weight, 1 - k, in equation 12.

    It is 1 in an unknown state, so that there the teacher's own action can be learned.
    """
    risk = max(gate(observation, suggestion, settings) for gate in (step, sigmoid))
    return 1 - settings.autonomy * (1 - risk)


def lookahead(task: Task) -> Gate:
    """Geramifard: the teacher acts unless a model says that the action keeps within the limits."""

    def gate(_: Observation, suggestion: Suggestion, __: Settings) -> float:
        extremes = suggestion.forecast.reshape(-1, task.state_size)
        return float(not (len(extremes) and task.soft_limits.contains(extremes).all()))

    return gate


def fatal(_: Observation, suggestion: Suggestion, settings: Settings) -> float:
    """Hans: the learner acts only in tried states that no fatal transition has followed."""
    threshold = settings.fatal_reward
    if threshold is None:
        threshold = suggestion.teacher_worst_reward
    worst = suggestion.worst_reward
    return float(not suggestion.visits or worst < threshold or worst == -math.inf)


def demonstration(_: Observation, suggestion: Suggestion, settings: Settings) -> float:
    """Walsh: after a poor episode, the teacher shows a whole one."""
    return float(suggestion.poor_episode and not settings.deploy)


SURVEY_GATES: dict[str, GateFactory] = {
    "reuse": stateless(reuse),
    "uniform": stateless(uniform),
    "confidence": stateless(confidence),
    BLEND: stateless(blend),
    "lookahead": lookahead,
    "fatal": stateless(fatal),
    "demonstration": stateless(demonstration),
}
