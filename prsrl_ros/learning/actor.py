"""Algorithm 2, safe π-reuse, one step at a time: the teacher or Gaussian exploration."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from prsrl_ros.learning.experience import EMPTY, Array, Observation, Source
from prsrl_ros.learning.gates import BLEND, HELD, Gate, GateFactory
from prsrl_ros.learning.handover import Handover
from prsrl_ros.learning.policy import Suggestion
from prsrl_ros.learning.randomness import Role, generator
from prsrl_ros.learning.task import Task
from prsrl_ros.settings import Settings

LOST = 1.5  # thetas

Steering = Callable[[Array, Suggestion, np.random.Generator], Array]
"""Changes the exploration noise."""


@dataclass(slots=True)
class Choice:
    """Who acts on one observation, and why."""

    source: Source
    reason: str
    distance: float
    risk: float
    action: Array  # the learner's, in the plant's units; empty if the step is the teacher's
    teacher_weight: float = 0.0  # in a blended step, which still counts as the learner's
    teacher: int = 0  # as in `Suggestion`
    advice: Array = field(default_factory=lambda: EMPTY)  # that teacher's, unless it is 0

    def with_advice(self, advice: Array) -> Array:
        """The action to apply, given the observation's advice."""
        advice = self.advice if self.teacher else advice
        if self.source is Source.TEACHER:
            return advice
        return self.action + self.teacher_weight * (advice - self.action)


class Actor:
    """Applies the gates to each suggestion. The highest risk counts."""

    def __init__(
        self,
        settings: Settings,
        task: Task,
        gates: Mapping[str, GateFactory],
        steering: Steering | None = None,
    ) -> None:
        self.settings = settings  # replaced when sigma or k is changed live
        self._task = task
        self._factories = gates
        self._steering = steering
        self._gates: dict[str, Gate] = {}
        self._episode = -1

    def choose(self, observation: Observation, suggestion: Suggestion) -> Choice:
        if suggestion.teacher:
            observation = observation.advised_by(suggestion.teacher)
        choice = self._gated(observation, suggestion)
        if self._task.rules and choice.source is Source.LEARNER:
            choice = self._ruled(observation, choice)
        if suggestion.teacher:
            choice.teacher, choice.advice = suggestion.teacher, observation.advice
        return choice

    def _ruled(self, observation: Observation, choice: Choice) -> Choice:
        """The user's rules come last, so they bind noise, blends and fades too."""
        wanted = choice.with_advice(observation.advice) if len(observation.advice) else None
        ruling = self._task.rules.at(observation.state)
        action, reason = ruling.enforce(choice.action if wanted is None else wanted)
        if action is None:
            self._handover.fading(urgent=True)
            return Choice(Source.TEACHER, reason, choice.distance, 1.0, EMPTY)
        return (
            replace(choice, reason=reason, action=action, teacher_weight=0.0) if reason else choice
        )

    def _gated(self, observation: Observation, suggestion: Suggestion) -> Choice:
        settings = self.settings
        if observation.episode != self._episode:
            self._begin(observation)
        suggestion.theta = settings.theta or suggestion.theta

        # Line 4.
        risk, reason, weight = self._risk(observation, suggestion)
        if not observation.valid:
            risk, reason = 1.0, "invalid_observation"
        elif not math.isfinite(suggestion.distance + sum(suggestion.action.tolist())):
            risk = 1.0

        # Line 5.
        if self._rng.random() < risk:
            return self._handed_over(observation, suggestion, reason, risk)

        # Line 6, with equation 2.
        action = suggestion.action
        if not settings.deploy:
            sigma = suggestion.sigma if settings.sigma is None else settings.sigma
            noise = suggestion.noise
            noise = sigma * (noise if len(noise) else self._rng.standard_normal(len(action)))
            if self._steering:
                noise = self._steering(noise, suggestion, self._rng)
            action = action + suggestion.noise_scale * noise
        action = self._task.actions.from_unit(action)
        if suggestion.holds and len(observation.advice):
            self._handover.drove(action - observation.advice)
        reason = BLEND if weight else "known"
        return Choice(
            Source.LEARNER, reason, suggestion.distance, max(risk, weight), action, weight
        )

    def _handed_over(
        self, observation: Observation, suggestion: Suggestion, reason: str, risk: float
    ) -> Choice:
        """Only at the edge of the known region is there time for the correction to fade."""
        at_edge = reason in HELD and reason != "soft_limits"
        at_edge &= suggestion.holds and suggestion.distance < LOST * suggestion.theta
        left = self._handover.fading(urgent=not at_edge)
        if left is None:
            return Choice(Source.TEACHER, reason, suggestion.distance, risk, EMPTY)
        action = self._task.actions.clip(observation.advice + left)
        return Choice(Source.LEARNER, "fading", suggestion.distance, risk, action)

    def _risk(self, observation: Observation, suggestion: Suggestion) -> tuple[float, str, float]:
        """The chance that the teacher acts, its cause, and the teacher's weight if it does not."""
        chance, danger, weight = (0.0, "no_case"), (0.0, ""), 0.0
        for name, gate in self._gates.items():
            opinion = gate(observation, suggestion, self.settings)
            opinion = opinion if opinion < 1 else 1.0  # so NaN counts as certain risk
            if name == BLEND and opinion < 1:
                weight = opinion
            elif suggestion.holds and name in HELD:
                danger = (opinion, name) if opinion > danger[0] else danger
            elif opinion > chance[0]:
                chance = opinion, name
        if suggestion.holds and self._handover.held(*danger) and chance[0] < 1:
            chance = 1.0, danger[1] if danger[0] == 1 else self._handover.reason
        return *chance, weight

    def _begin(self, observation: Observation) -> None:
        self._episode = observation.episode
        role = Role.EVALUATED_ACTOR if self.settings.deploy else Role.ACTOR
        self._rng = generator(self.settings.seed, role, observation.episode)
        if observation.after_reset or not self._gates:
            self._gates = {name: make(self._task) for name, make in self._factories.items()}
            self._handover = Handover()
