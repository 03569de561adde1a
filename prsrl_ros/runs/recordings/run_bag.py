"""The bag of one of our runs, which describes itself."""

import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from prsrl_ros.learning.experience import EMPTY, Array, Episode, Observation
from prsrl_ros.learning.tracker import episode_from
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.runs.bags.layout import DESCRIPTION, RECORDED, position
from prsrl_ros.runs.bags.reader import Bag
from prsrl_ros.runs.identity import check_fit, check_format
from prsrl_ros.runs.recordings.limits import check_size


class RunBag:
    def __init__(self, bag: Bag, prefix: str) -> None:
        self._bag = bag
        self._prefix = prefix
        *_, (_, latest) = self.messages(DESCRIPTION)
        self.description: dict[str, Any] = json.loads(latest.data)
        check_format(bag.path, self.description)

    @classmethod
    def find(cls, bag: Bag) -> "RunBag | None":
        """None if the bag is not one of ours."""
        topics = [topic for topic in bag.types if topic.endswith(f"/{RECORDED}/{DESCRIPTION}")]
        return cls(bag, min(topics, key=len).removesuffix(DESCRIPTION)) if topics else None

    def messages(self, name: str) -> Iterator[tuple[int, Any]]:
        """The time and the message, for all on one of the run's topics."""
        return (
            (time_ns, message) for _, time_ns, message in self._bag.messages([self._prefix + name])
        )

    def of_episode(self, name: str, episode: int, start_ns: int, stop_ns: int) -> list[Any]:
        """One episode's messages, which must lie between the two times."""
        found = self._bag.messages(
            [self._prefix + name],
            start_ns,
            stop_ns,
            wanted=lambda data: position(name, data)[0] == episode,
        )
        return [message for _, _, message in found]

    def episodes_for(self, problem: Problem) -> list[Episode]:
        """The finished episodes, if the bag was made on the same set-up."""
        check_fit(self._bag.path, self.description, problem)
        check_size(self._bag.path, self._bag.count(self._prefix + "observation"), problem.spec)
        observed = finished(message for _, message in self.messages("observation"))
        return [episode_from(self._advised(seen), problem.task) for seen in observed]

    def _advised(self, seen: list[Observation]) -> list[Observation]:
        """In lockstep the plant does not hear the advice, and the command carries it."""
        for observation in seen:
            if not len(observation.advice):
                observation.advice = self._advice.get(
                    (observation.episode, observation.step), EMPTY
                )
        return seen

    @cached_property
    def _advice(self) -> dict[tuple[int, int], Array]:
        commands = (message for _, message in self.messages("command"))
        return {(c.episode, c.step): np.array(getattr(c, "advice", EMPTY)) for c in commands}


def finished(messages: Iterable[Any]) -> Iterator[list[Observation]]:
    """The observations of each episode that has an ending."""
    seen: list[Observation] = []
    for message in messages:
        if seen and (message.episode != seen[-1].episode or message.step <= seen[-1].step):
            seen = []
        seen.append(Observation.of(message))
        if message.ending:
            yield seen
            seen = []
