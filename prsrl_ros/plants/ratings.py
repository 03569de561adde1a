"""A person's ratings on their way into the observations, and code that rates in their place."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.learning.experience import Observation, Source
from prsrl_ros.plants.user_code import load_callable
from prsrl_ros.settings import Settings


@dataclass
class Ratings:
    """Collects the presses of one period."""

    alone: bool = False  # the plant's own reward is then hidden from everything downstream
    takeover_is_bad: bool = False
    _net: float = 0.0
    _is_ours: bool = False  # whether the run has driven, armed, since a person last did

    @classmethod
    def of(cls, settings: Settings) -> "Ratings":
        return cls(settings.rating == "alone", settings.takeover_is_bad)

    def hear(self, rating: float) -> None:
        """Above zero is one "good", and below it one "bad"."""
        self._net += (rating > 0) - (rating < 0)

    def forget(self) -> None:
        """What was pressed between steps, as in a reset, is about no step."""
        self._net = 0.0

    def stamp(self, observation: Observation, armed: bool = True) -> None:
        """Give a step's observation what was heard since the last.

        A person who pauses while the run stays disarmed has still taken over only once.
        """
        driver = observation.applied_by
        taken = driver is Source.HUMAN and self._is_ours
        drove = armed and driver in (Source.TEACHER, Source.LEARNER)
        self._is_ours = drove or (self._is_ours and not taken)
        observation.rating, self._net = self._net - (taken and self.takeover_is_bad), 0.0
        if self.alone:
            observation.reward = 0.0


class Rater:
    """A function of the state, or a class with `rate(state, dt)`; either gives 1, -1, 0 or None.

    The class is made for each episode from a seeded generator, so that a resume is exact.
    """

    def __init__(self, reference: str) -> None:
        self._source = load_callable("rater", reference)
        if isinstance(self._source, type) and not hasattr(self._source, "rate"):
            raise InputError(f"the rater {self._source.__name__} needs rate(state, dt)")
        self._instance: Any = None

    def begin(self, rng: np.random.Generator) -> None:
        try:
            self._instance = self._source(rng) if isinstance(self._source, type) else None
        except Exception as error:
            raise RunError(f"the rater, made from a random generator, raised {error!r}") from error

    def rate(self, observation: Observation) -> float:
        state, instance = observation.state.copy(), self._instance
        try:
            said = self._source(state) if instance is None else instance.rate(state, observation.dt)
        except Exception as error:
            raise RunError(f"the rater raised {error!r}") from error
        if said is None:
            return 0.0
        if not is_rating(said):
            raise RunError(f"the rater must give 1, -1, 0 or None, not {said!r:.80}")
        return float(said)


def is_rating(value: object) -> bool:
    """False is none, since it would be meant as "bad" and be taken for silence."""
    is_number = isinstance(value, int | float | np.number) and not isinstance(value, bool)
    return is_number and value in (-1, 0, 1)
