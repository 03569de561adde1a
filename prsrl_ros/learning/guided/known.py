"""The known region: its metric and radius, and which states may join it."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.spatial import cKDTree

from prsrl_ros.learning.case_base import CaseBase
from prsrl_ros.learning.experience import Array, Episode, Indices, Source
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.guided.policy import GuidedPolicy
from prsrl_ros.learning.guided.regression import folds
from prsrl_ros.learning.task import Box

_ESCAPE = 2.0  # thetas from the known region
_AROUND_ESCAPE = 10  # steps
_ALLOWANCE = 2.0  # sigmas of reach, beyond what has been flown
_GRAIN = 0.05  # thetas between cases
_MOST_NEW = 1500  # cases from one episode
_USE_DECAY = 0.9
_EXTENT = 0.5, 2.0  # the bounds of theta, as shares of the spread of the teacher's states
_NEAR = 0.5  # thetas from a harmful step
_CUT = 0.7  # of a harmful departure


def derive_theta(log: Log, scales: Array) -> float:
    """A radius at which the gate seldom doubts a new flight of the teacher's."""
    points = log.states[log.valid] / scales
    new = folds(len(points)) == 0
    gaps = cKDTree(points[~new]).query(points[new])[0]
    extent = float(np.sqrt(points.var(axis=0).sum()))
    return max(float(np.clip(3 * np.median(gaps), *np.multiply(_EXTENT, extent))), 1e-6)


def derive_sigma(log: Log) -> float:
    """Noise that is modest beside what the teacher does anyway."""
    actions = log.actions[log.demonstrated]
    return float(np.clip(0.5 * np.sqrt(actions.var(axis=0).mean()), 1e-3, 0.1))


def located(policy: GuidedPolicy, episode: Episode) -> Episode:
    """`episode` as if it had been flown with the cases of `policy`."""
    nearest = [policy.cases.nearest(state)[1] for state in episode.states[:-1]]
    return replace(episode, cases=np.array(nearest))


def distances(cases: CaseBase, episode: Episode) -> Array:
    """How far each step of an episode, flown with `cases`, was from the nearest of them."""
    found = episode.cases >= 0
    gaps = (episode.states[:-1][found] - cases.states[episode.cases[found]]) / cases.scales
    result = np.full(len(episode), np.inf)
    result[found] = np.linalg.norm(gaps, axis=1)
    return result


def grown(
    policy: GuidedPolicy, episode: Episode, limits: Box, reward_floor: float, capacity: int
) -> CaseBase:
    """Add the states of an episode, except those of a failure, an escape or a rescue."""
    cases, theta = policy.cases, policy.theta
    states, gaps = episode.states[:-1], distances(cases, episode)
    escape = ~limits.contains(states) | ~limits.contains(episode.states[1:])
    if episode.by(Source.LEARNER).any():
        escape |= np.isfinite(gaps) & (gaps > _ESCAPE * theta)
    escape = (escape & episode.valid) | np.isin(episode.sources, (Source.HUMAN, Source.FALLBACK))
    escape = maximum_filter1d(escape, 2 * _AROUND_ESCAPE + 1, mode="constant")
    safe = episode.valid & ~escape & (not episode.failed)

    # An action that kept the plant in the known region extends the reach of its case. One that
    # threw it out, or paid far less than the teacher ever got, cuts the reach of all cases near.
    acted, found = episode.by(Source.LEARNER), episode.cases >= 0
    harmful = np.append(gaps[1:] > _ESCAPE * theta, False) | ~limits.contains(episode.states[1:])
    harmful[:-1] |= episode.rewards[:-1] < reward_floor
    harmful[-1] |= episode.failed
    harmful &= acted
    left = maximum_filter1d(gaps > theta, 5, mode="constant", origin=-2)
    departures, allowance = _departures(policy, episode), _ALLOWANCE * policy.sigma
    earned = departures * (acted & safe & ~left & ~harmful) + allowance
    reach = cases.values.copy()
    np.maximum.at(reach, episode.cases[found], earned[found])
    if harmful.any():
        tree = cKDTree(states[harmful] / cases.scales)
        nearest = tree.query(cases.states / cases.scales, distance_upper_bound=_NEAR * theta)[1]
        cut = np.maximum(_CUT * departures[harmful], allowance)
        reach = np.minimum(reach, np.append(cut, np.inf)[nearest])
    earned[found] = reach[episode.cases[found]]

    new = np.flatnonzero(safe & (gaps > _GRAIN * theta))
    new = new[_distinct(states[new] / (cases.scales * _GRAIN * theta))]
    new = new[np.argsort(-gaps[new], kind="stable")[:_MOST_NEW]]
    cases = cases.revised(values=reach).used(episode.cases, _USE_DECAY)
    cases = cases.extended(states[new], episode.actions[new], earned[new])

    # The oldest cases, the teacher's and the way out from them, are kept whatever their use.
    uses = np.where(
        np.arange(len(cases)) < capacity // 3, cases.uses.max(initial=0) + 1, cases.uses
    )
    return replace(cases, uses=uses).evicted(capacity)


def _departures(policy: GuidedPolicy, episode: Episode) -> Array:
    """How far each action was from the imitation's (RMS); 0 where that is not known."""
    controller, log = policy.controller, Log.of(episode)
    surplus = controller.imitating().surplus(log.transitions(controller.depth, controller.rest))
    departures = np.zeros(len(episode))
    departures[log.valid] = np.sqrt((surplus**2).mean(axis=1))
    return departures


def _distinct(points: Array) -> Indices:
    """One point from each unit cell."""
    return np.sort(np.unique(np.floor(points), axis=0, return_index=True)[1])
