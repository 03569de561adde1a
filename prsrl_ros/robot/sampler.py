"""From messages that arrive at their own rates to one state at the control rate."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.plants.checks import finite_vector
from prsrl_ros.robot.config import RobotConfig
from prsrl_ros.robot.entries import Signal, StateEntry
from prsrl_ros.robot.feed import Feed
from prsrl_ros.robot.fields import wrapped

Place = tuple[str, int]
"""An input's name, and an index into the values of its feed."""


class Sample(NamedTuple):
    """Every number is finite. With a `problem` the reward is 0, and nothing may be learned."""

    state: Array  # (n,); an entry whose input has a problem holds its last good value, at first 0
    reward: float
    failed: bool  # only ever on the word of an input that has no problem
    problem: str | None  # names each topic that is at fault, and why


class Sampler:
    """Give it every message as it arrives, and sample it once a period, by the same clock."""

    def __init__(self, config: RobotConfig) -> None:
        self._config = config
        self._state = [0.0] * len(config.state)
        self._feeds = {name: Feed(source, config) for name, source in config.inputs.items()}
        self._failure_seen = False
        self._places = [[self._place(s) for s in entry.signals] for entry in config.state]
        self._reward_place = config.reward and self._place(config.reward)
        self._failure_place = config.failure and self._place(config.failure)

    def forget(self) -> None:
        """Wait for new readings, as after a reset, which would otherwise look like a jump.

        Setpoints are kept, since they may never be sent again.
        """
        for name in self._feeds.keys() - self._config.setpoint_inputs:
            self._feeds[name] = Feed(self._config.inputs[name], self._config)
        self._failure_seen = False

    def receive(self, input_name: str, message: Any, now_sec: float) -> None:
        self._feeds[input_name].receive(message, now_sec)
        failure = self._config.failure
        if failure and failure.input.name == input_name:
            # A failure counts even if it is over by the next sample.
            with suppress(InputError):
                self._failure_seen |= failure.field.read(message) != 0

    def sample(self, now_sec: float, applied: Array | None = None) -> Sample:
        """`applied` is the action of the period that ends now; None or empty if there was none."""
        problems = {
            name: f"{feed.source.topic} {problem}"
            for name, feed in self._feeds.items()
            if (problem := feed.problem(now_sec))
        }
        failed, self._failure_seen = self._failure_seen, False
        if self._failure_place and self._failure_place[0] not in problems:
            failed |= self._value(self._failure_place) != 0
        for index, (entry, places) in enumerate(zip(self._config.state, self._places, strict=True)):
            if not problems or all(name not in problems for name, _ in places):
                value = self._state[index] = self._entry_value(entry, places)
                failed |= not entry.limits[0] <= value <= entry.limits[1]
        reward = 0.0 if problems else self._reward(applied)
        return Sample(np.array(self._state), reward, failed, "; ".join(problems.values()) or None)

    def _entry_value(self, entry: StateEntry, places: list[Place]) -> float:
        value = self._value(places[0]) - (self._value(places[1]) if entry.setpoint else 0.0)
        return wrapped(value) if entry.wrap else value

    def _reward(self, applied: Array | None) -> float:
        if self._reward_place:
            return self._value(self._reward_place)
        reward = 0.0
        for entry, value in zip(self._config.state, self._state, strict=True):
            error = value - entry.target
            reward -= entry.weight * (wrapped(error) if entry.wrap else error) ** 2
        if applied is not None and len(applied):
            values = finite_vector("applied action", applied, self._config.spec.action_names)
            for action, value in zip(self._config.action, values.tolist(), strict=True):
                reward -= action.weight * (value - action.target) ** 2
        return reward

    def _place(self, signal: Signal) -> Place:
        return signal.input.name, self._feeds[signal.input.name].fields.index(signal.field)

    def _value(self, place: Place) -> float:
        return self._feeds[place[0]].values[place[1]]
