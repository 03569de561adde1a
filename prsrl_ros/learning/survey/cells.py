"""Tables over a continuous state space, which the survey's finite methods need."""

from dataclasses import dataclass, replace

import numpy as np

from prsrl_ros.learning.case_base import CaseBase, spaced
from prsrl_ros.learning.experience import EMPTY, Array, Episode, Indices
from prsrl_ros.learning.survey.controllability import TYPICAL

_MOST_CELLS = 50_000


@dataclass(frozen=True, kw_only=True)
class Cells:
    """N balls. A state is in the one with the nearest centre, if that is within the radius."""

    centres: CaseBase
    radius: float
    visits: Array  # (N,), in episodes that went well
    worst_rewards: Array  # (N,), the lowest that soon followed a visit; -inf for a failure
    controllability: Array  # (N, 2, m)

    @classmethod
    def empty(cls, state_size: int, action_size: int) -> "Cells":
        return cls(
            centres=CaseBase.empty(np.ones(state_size), 0),
            radius=1.0,
            visits=EMPTY,
            worst_rewards=EMPTY,
            controllability=np.empty((0, 2, action_size)),
        )

    def find(self, state: Array) -> int:
        """The cell of a state, or -1."""
        distance, cell = self.centres.nearest(state)
        return cell if distance <= self.radius else -1

    def of_steps(self, episode: Episode) -> Indices:
        """The cell in which each step began, or -1."""
        from scipy.spatial import cKDTree

        scales = self.centres.scales
        distances, cells = cKDTree(self.centres.states / scales).query(episode.states[:-1] / scales)
        return np.where(episode.valid & (distances <= self.radius), cells, -1)

    def covering(self, episode: Episode, scales: Array, radius: float) -> "Cells":
        """With a new cell wherever the episode was in none, while there is room."""
        cells = replace(self, centres=replace(self.centres, scales=scales), radius=radius)
        outside = episode.states[:-1][episode.valid & (cells.of_steps(episode) < 0)]
        new = outside[spaced(outside / scales, radius)][: _MOST_CELLS - len(self.centres)]
        count = len(new)
        untried = np.full((count, *self.controllability.shape[1:]), TYPICAL)
        return replace(
            cells,
            centres=cells.centres.extended(new, np.empty((count, 0)), np.zeros(count)),
            visits=np.append(self.visits, np.zeros(count)),
            worst_rewards=np.append(self.worst_rewards, np.full(count, np.inf)),
            controllability=np.concatenate([self.controllability, untried]),
        )

    def visited(self, cells: Indices) -> "Cells":
        """Count one visit for each of `cells` that is not -1."""
        counts = np.bincount(cells[cells >= 0], minlength=len(self.visits))
        return replace(self, visits=self.visits + counts)

    def followed_by(self, cells: Indices, rewards: Array) -> "Cells":
        """Note that each of `rewards` followed a visit to the matching one of `cells`."""
        worst = self.worst_rewards.copy()
        np.minimum.at(worst, cells[cells >= 0], rewards[cells >= 0])
        return replace(self, worst_rewards=worst)
