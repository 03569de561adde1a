"""Recent experience, and the histories that models and control laws take as their state.

A history is z = (1, x, a₋₁, x₋₁, a₋₂, x₋₂, ...): the state, then earlier actions and states.
It reveals what one state hides, such as an actuator's delay or a slowly changing disturbance.
Before a start or a gap, the plant is taken to have been at rest.
"""

from dataclasses import dataclass, fields

import numpy as np

from prsrl_ros.learning.experience import Array, Episode, Indices, Mask, Source
from prsrl_ros.learning.task import Task

_CAPACITY = 12_000  # steps


@dataclass(frozen=True, kw_only=True)
class Transitions:
    """N steps, oldest first."""

    histories: Array  # (N, d)
    actions: Array  # (N, m)
    following: Array  # (N, n), the next state
    rewards: Array  # (N,)
    sources: Indices  # (N,)
    episodes: Indices  # (N,)
    ages: Indices  # (N,), how many steps came before, since a start or a gap

    def __len__(self) -> int:
        return len(self.rewards)

    def __getitem__(self, rows: Mask | Indices | slice) -> "Transitions":
        return Transitions(**{f.name: getattr(self, f.name)[rows] for f in fields(self)})

    @property
    def states(self) -> Array:
        return self.histories[..., 1 : 1 + self.following.shape[-1]]

    @property
    def ago(self) -> Indices:
        """For each step, how many episodes came after its own."""
        return self.episodes[-1] - self.episodes

    @property
    def episode_length(self) -> int:
        return int(np.bincount(self.ago).max()) + 1

    @property
    def test_slopes(self) -> bool:
        """Whether one episode has more steps than a law has gains, and so can test them."""
        return self.episode_length > self.histories.shape[-1]


@dataclass(frozen=True, kw_only=True)
class Log:
    """The latest steps, end to end. A `valid` row leads to the state of the next row."""

    states: Array  # (N, n)
    actions: Array  # (N, m)
    rewards: Array  # (N,)
    sources: Indices  # (N,)
    valid: Mask  # (N,)
    episodes: Indices  # (N,), a number for each episode

    @classmethod
    def empty(cls, task: Task) -> "Log":
        return cls(
            states=np.empty((0, task.state_size)),
            actions=np.empty((0, task.action_size)),
            rewards=np.empty(0),
            sources=np.empty(0, dtype=np.int64),
            valid=np.empty(0, dtype=bool),
            episodes=np.empty(0, dtype=np.int64),
        )

    @property
    def count(self) -> int:
        """How many episodes were ever added."""
        return int(self.episodes.max(initial=0))

    @classmethod
    def of(cls, episode: Episode, number: int = 1) -> "Log":
        """One episode. Its last step is not valid, as plants pay bonuses and penalties there."""
        return cls(
            states=episode.states[:-1],
            actions=episode.actions,
            rewards=episode.rewards,
            sources=episode.sources,
            valid=episode.valid & (np.arange(len(episode)) < len(episode) - 1),
            episodes=np.full(len(episode), number),
        )

    @property
    def demonstrated(self) -> Mask:
        return self.valid & (self.sources == Source.TEACHER)

    def extended(self, *episodes: Episode) -> "Log":
        logs = [self, *(Log.of(e, number) for number, e in enumerate(episodes, self.count + 1))]
        return Log(
            **{k: np.concatenate([vars(log)[k] for log in logs])[-_CAPACITY:] for k in vars(self)}
        )

    def transitions(self, depth: int, rest: Array) -> Transitions:
        """The valid steps, with `depth` earlier ones. `rest` stands in for actions not seen."""
        rows = np.flatnonzero(self.valid)
        starts = np.where(np.diff(rows, prepend=-2) > 1, rows, 0)
        ages = rows - np.maximum.accumulate(starts)
        parts = [np.ones((len(rows), 1)), self.states[rows]]
        for lag in range(1, depth + 1):
            earlier = rows - np.minimum(lag, ages)
            parts += [
                np.where(ages[:, None] < lag, rest, self.actions[earlier]),
                self.states[earlier],
            ]
        return Transitions(
            histories=np.hstack(parts),
            actions=self.actions[rows],
            following=self.states[rows + 1],
            rewards=self.rewards[rows],
            sources=self.sources[rows],
            episodes=self.episodes[rows],
            ages=ages,
        )


def advanced(histories: Array, actions: Array, following: Array) -> Array:
    """The histories one step later. Entries lie along the last axis."""
    newest = following.shape[-1] + actions.shape[-1]
    return np.concatenate([histories[..., :1], following, actions, histories[..., 1:-newest]], -1)
