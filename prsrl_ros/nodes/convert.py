"""Between messages and the core's plain types."""

from array import array
from dataclasses import fields
from typing import Any

import numpy as np

from prsrl_interfaces import msg
from prsrl_ros.learning.actor import Choice
from prsrl_ros.learning.experience import EMPTY, Array, Observation, Source
from prsrl_ros.learning.policy import Suggestion
from prsrl_ros.plants.tally import EpisodeResult

# The policy's memory stays in the case base, and C++ reserves the word "case".
_SUGGESTED = {f.name: f.name for f in fields(Suggestion) if f.name != "memory"}
_SUGGESTED["case"] = "case_index"
_RESULT = {f.name: f.name for f in fields(EpisodeResult)}


def doubles(values: Array) -> "array[float]":
    """The form that a `float64[]` field takes without checking each element."""
    return array("d", values.tobytes())


def observation_message(observation: Observation, stamp: Any) -> msg.Observation:
    return msg.Observation(
        stamp=stamp,
        episode=observation.episode,
        step=observation.step,
        state=doubles(observation.state),
        reward=observation.reward,
        ending=int(observation.ending),
        applied=doubles(observation.applied),
        applied_by=int(observation.applied_by),
        dt=observation.dt,
        valid=observation.valid,
        advice=doubles(observation.advice),
        rating=observation.rating,
        all_advice=doubles(observation.all_advice),
    )


def answers(reply: Any, observation: msg.Observation) -> bool:
    """Whether a command is for this very observation, and not late, or played from a bag."""
    same_step = reply.step == observation.step and reply.episode == observation.episode
    return bool(same_step and reply.stamp == observation.stamp)


def _grounds(observation: msg.Observation, choice: Choice) -> dict[str, Any]:
    return {
        "stamp": observation.stamp,
        "episode": observation.episode,
        "step": observation.step,
        "source": int(choice.source),
        "reason": choice.reason,
        "distance": float(choice.distance),
        "risk": float(choice.risk),
        "teacher": choice.teacher,
    }


def decision_message(observation: msg.Observation, choice: Choice) -> msg.Decision:
    return msg.Decision(**_grounds(observation, choice))


def command_message(observation: msg.Observation, choice: Choice, action: Array) -> msg.Command:
    grounds = _grounds(observation, choice)
    return msg.Command(
        action=doubles(action),
        advice=doubles(choice.advice) if len(choice.advice) else observation.advice,
        teacher_weight=choice.teacher_weight,
        **grounds,
    )


def choice_from(command: msg.Command) -> Choice:
    source = Source.LEARNER if command.source == Source.LEARNER else Source.TEACHER
    action, weight = np.array(command.action), command.teacher_weight
    grounds = command.reason, command.distance, command.risk
    advice = np.array(command.advice) if command.teacher else EMPTY
    return Choice(source, *grounds, action, weight, command.teacher, advice)


def fill_suggestion(blank: msg.Suggestion, suggestion: Suggestion) -> None:
    _filled(blank, suggestion, _SUGGESTED)


def suggestion_from(message: msg.Suggestion) -> Suggestion:
    return Suggestion(memory=EMPTY, **_from_fields(message, _SUGGESTED))


def result_message(result: EpisodeResult) -> msg.EpisodeResult:
    return _filled(msg.EpisodeResult(), result, _RESULT)


def result_from(message: msg.EpisodeResult) -> EpisodeResult:
    return EpisodeResult(**_from_fields(message, _RESULT))


def _filled(blank: Any, value: object, names: dict[str, str]) -> Any:
    for name, field in names.items():
        item = getattr(value, name)
        if not isinstance(item, np.ndarray):
            setattr(blank, field, item.item() if isinstance(item, np.generic) else item)
        elif len(item):
            setattr(blank, field, doubles(item))
    return blank


def _from_fields(message: object, names: dict[str, str]) -> dict[str, Any]:
    items = {name: getattr(message, field) for name, field in names.items()}
    for name, item in items.items():
        if type(item) is array:
            items[name] = np.array(item) if item else EMPTY
    return items
