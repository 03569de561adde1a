"""The known region: its metric and radius, and which states may join it."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.spatial import cKDTree

from prsrl_ros.learning.case_base import CaseBase
from prsrl_ros.learning.experience import Array, Episode, Source
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.guided.policy import GuidedPolicy
from prsrl_ros.learning.guided.regression import blend, folds
from prsrl_ros.learning.task import Box

_ESCAPE = 2.0  # thetas from the known region
_AROUND_ESCAPE = 10  # steps
_ALLOWANCE = 2.0
_MOST_NEW = 1500
_USE_DECAY = 0.9


def derive_scales(log: Log) -> Array:
    """Each entry's standard deviation, or for one that never moved, a share of its size."""
    states = log.states[log.valid]
    spread, size = states.std(axis=0), np.abs(states).max(axis=0)
    return np.where(spread > 1e-6 * size, spread, 0.05 * np.where(size > 0, size, 1.0))


def derive_theta(log: Log, scales: Array) -> float:
    """A radius at which the gate seldom doubts a new flight of the teacher's."""
    points = log.states[log.valid] / scales
    new = folds(len(points)) == 0
    gaps = cKDTree(points[~new]).query(points[new])[0]
    return max(3 * float(np.median(gaps)), 0.5 * float(np.sqrt(points.var(axis=0).sum())), 1e-6)


def derive_sigma(log: Log) -> float:
    """Noise that is modest beside what the teacher does anyway."""
    actions = log.actions[log.valid & (log.sources == Source.TEACHER)]
    return float(np.clip(0.5 * np.sqrt(actions.var(axis=0).mean()), 1e-3, 0.1))


def distances(cases: CaseBase, episode: Episode) -> Array:
    """How far each step of an episode, flown with `cases`, was from the nearest of them."""
    found = episode.cases >= 0
    gaps = (episode.states[:-1][found] - cases.states[episode.cases[found]]) / cases.scales
    result = np.full(len(episode), np.inf)
    result[found] = np.linalg.norm(gaps, axis=1)
    return result


def grown(
    policy: GuidedPolicy, episode: Episode, limits: Box, capacity: int, depth: int
) -> CaseBase:
    cases, theta = policy.cases, policy.theta
    states, gaps = episode.states[:-1], distances(cases, episode)
    escape = ~limits.contains(states) | ~limits.contains(episode.states[1:])
    escape |= episode.by(Source.HUMAN) | episode.by(Source.FALLBACK)
    if episode.by(Source.LEARNER).any():
        escape |= np.isfinite(gaps) & (gaps > _ESCAPE * theta)
    escape = maximum_filter1d(escape & episode.valid, 2 * _AROUND_ESCAPE + 1, mode="constant")
    safe = episode.valid & ~escape & (not episode.failed)

    c = policy.controller
    plain = np.column_stack([np.ones(len(states)), states])
    imitation = blend(
        c.opening[:, episode.actions.shape[1] :], plain, c.regions.weights(plain)
    ).clip(-1, 1)
    departure = np.sqrt(((episode.actions - imitation) ** 2).mean(axis=1))
    left = maximum_filter1d(gaps > theta, 5, mode="constant", origin=-2)
    earned = (
        np.where(safe & ~left & episode.by(Source.LEARNER), departure, 0)
        + _ALLOWANCE * policy.sigma
    )
    found = episode.cases >= 0
    reach = cases.values.copy()
    np.maximum.at(reach, episode.cases[found], earned[found])
    earned[found] = reach[episode.cases[found]]

    new = np.flatnonzero(safe & (gaps > theta / 20))
    new = new[np.argsort(-gaps[new], kind="stable")[:_MOST_NEW]]
    cases = replace(cases, values=reach).used(episode.cases, _USE_DECAY)
    cases = cases.extended(states[new], episode.actions[new], earned[new])
    uses = np.where(np.arange(len(cases)) < capacity // 3, cases.uses.max(initial=0), cases.uses)
    return replace(cases, uses=uses).evicted(capacity)
