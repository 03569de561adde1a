"""Recent experience, and the histories that models and control laws take as their state.

A history is z = (1, x, a₋₁, x₋₁, a₋₂, x₋₂, ...): the state, then earlier actions and states.
It reveals what one state hides, such as an actuator's delay or a slowly changing disturbance.
"""

from dataclasses import dataclass, fields

import numpy as np
from scipy.ndimage import minimum_filter1d

from prsrl_ros.learning.experience import Array, Episode, Indices, Mask
from prsrl_ros.learning.task import Task

_CAPACITY = 12_000  # steps


@dataclass(frozen=True, kw_only=True)
class Transitions:
    """N steps whose whole history is known, oldest first."""

    histories: Array  # (N, d)
    actions: Array  # (N, m)
    following: Array  # (N, n), the next state
    rewards: Array  # (N,)
    sources: Indices  # (N,)
    episodes: Indices  # (N,)
    rows: Indices  # (N,), in the log

    def __len__(self) -> int:
        return len(self.rewards)

    def __getitem__(self, rows: Mask | Indices | slice) -> "Transitions":
        return Transitions(**{f.name: getattr(self, f.name)[rows] for f in fields(self)})

    @property
    def states(self) -> Array:
        return self.histories[:, 1 : 1 + self.following.shape[1]]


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

    def extended(self, episode: Episode) -> "Log":
        """Add an episode. Its last step is not valid, as plants pay bonuses and penalties there."""
        added = {
            "states": episode.states[:-1],
            "actions": episode.actions,
            "rewards": episode.rewards,
            "sources": episode.sources,
            "valid": episode.valid & (np.arange(len(episode)) < len(episode) - 1),
            "episodes": np.full(len(episode), self.count + 1),
        }
        return Log(
            **{k: np.concatenate([getattr(self, k), new])[-_CAPACITY:] for k, new in added.items()}
        )

    def transitions(self, depth: int) -> Transitions:
        """The valid steps that follow `depth` valid steps."""
        whole = minimum_filter1d(self.valid, depth + 1, mode="constant", origin=depth // 2)
        rows = np.flatnonzero(whole)
        parts = [np.ones((len(rows), 1)), self.states[rows]]
        for lag in range(1, depth + 1):
            parts += [self.actions[rows - lag], self.states[rows - lag]]
        return Transitions(
            histories=np.hstack(parts),
            actions=self.actions[rows],
            following=self.states[rows + 1],
            rewards=self.rewards[rows],
            sources=self.sources[rows],
            episodes=self.episodes[rows],
            rows=rows,
        )


def advanced(histories: Array, actions: Array, following: Array) -> Array:
    """The histories one step later. Entries lie along the last axis."""
    newest = following.shape[-1] + actions.shape[-1]
    return np.concatenate([histories[..., :1], following, actions, histories[..., 1:-newest]], -1)
