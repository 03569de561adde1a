"""Section 6.1: settings from episodes that the teacher drove."""

from collections.abc import Sequence

import numpy as np

from prsrl_ros.learning.experience import Array, Episode, Source
from prsrl_ros.learning.standardiser import Standardiser

_NOISE_SHARE = 0.1  # of the spread of the teacher's own actions
_LEAST_SIGMA = 1e-4


def derive_scales(episodes: Sequence[Episode]) -> Array:
    """Each state entry's standard deviation, or 1 for an entry that never moved."""
    return Standardiser.of(np.concatenate([e.states[:-1][e.valid] for e in episodes])).spread


def derive_theta(episodes: Sequence[Episode], scales: Array) -> float:
    """The mean distance between consecutive states."""
    moves = np.concatenate([np.diff(e.states / scales, axis=0)[e.valid] for e in episodes])
    return float(np.linalg.norm(moves, axis=1).mean()) or 1e-6


def derive_eta(episodes: Sequence[Episode], scales: Array, theta: float) -> int:
    """For each step one case, and one more for each θ that another run strays from the first."""
    steps = min(map(len, episodes))
    runs = np.array([e.states[:steps] for e in episodes]) / scales
    strays = np.linalg.norm(runs - runs[0], axis=2).max(axis=0)
    return steps + int(np.ceil(strays / theta).sum())


def derive_sigma(episodes: Sequence[Episode]) -> float:
    """Noise that is small beside what the teacher does anyway."""
    actions = np.concatenate([e.actions[e.by(Source.TEACHER)] for e in episodes])
    return max(_NOISE_SHARE * float(np.median(actions.std(axis=0))), _LEAST_SIGMA)
