"""How much to explore: as much as the replay says that the plant can afford."""

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.correction import Exploration
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.guided.scales import Scales
from prsrl_ros.learning.guided.step import Objective


def affordable(
    log: Log,
    objective: Objective,
    law: Array,
    noise: Exploration,
    scales: Scales,
    rng: np.random.Generator,
) -> Array:
    """By what factor (m,) each action's noise may change. The actions share one budget."""
    replay, size = objective.replay, len(noise.sizes)
    draws = rng.standard_normal((*replay.rows.shape, size))
    for step in range(1, len(draws)):
        draws[step] = noise.memory * draws[step - 1] + np.sqrt(1 - noise.memory**2) * draws[step]
    draws *= noise.sizes / scales.actions.spread

    calm, factors = replay.fly(law).departures, np.empty(size)
    teachers = c.NOISE_COST_OF_TEACHER * scales.reward / objective.unit
    budget = min(c.NOISE_COST, max(teachers, 0.01)) / size
    for action, only in enumerate(np.eye(size)):
        moved = replay.fly(law, draws * only).departures - calm
        squares, changes = moved**2, np.diff(moved[..., -size:], axis=0) ** 2
        cost = (objective.weights[1:] * objective.unrest * changes).sum() - (
            objective.bends * squares
        ).sum()
        variances = (squares * objective.weights).sum(axis=(0, 1, 2))[: len(scales.room)]
        excursion = np.sqrt(np.max(variances / scales.room**2)) / c.NOISE_EXCURSION
        factors[action] = 1 / np.max(
            [np.sqrt(cost / budget), min(excursion, c.NOISE_RETREAT), 1e-9]
        )
    most = 1 / c.NOISE_GROWTH if _seen_to_cost(log, objective.best) else c.NOISE_GROWTH
    return np.nan_to_num(factors, nan=1.0).clip(1 / c.NOISE_GROWTH**3, most)


def _seen_to_cost(log: Log, best: float) -> bool:
    """Whether the last episode lacked far more than recent ones that had no noise."""
    explored = np.isin(log.episodes, log.episodes[log.draws.any(axis=1)])
    calm = log.latest(2 * c.LATEST_EPISODES) & ~explored & ~log.alone
    lack = best - log.rewards
    return bool(calm.any() and lack[log.latest(1)].mean() > c.NOISE_OVERRULED * lack[calm].mean())
