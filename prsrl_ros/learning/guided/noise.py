"""How much to explore: as much as the replay says that the plant can afford."""

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.correction import Exploration
from prsrl_ros.learning.guided.scales import Scales
from prsrl_ros.learning.guided.step import Objective


def affordable(
    objective: Objective, law: Array, noise: Exploration, scales: Scales, rng: np.random.Generator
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
        squares = (replay.fly(law, draws * only).departures - calm) ** 2
        cost = -float((objective.bends * squares).sum())
        variances = (squares * objective.weights).sum(axis=(0, 1, 2))[: len(scales.room)]
        excursion = np.sqrt(np.max(variances / scales.room**2)) / c.NOISE_EXCURSION
        factors[action] = 1 / np.max(
            [np.sqrt(cost / budget), min(excursion, c.NOISE_RETREAT), 1e-9]
        )
    return np.nan_to_num(factors, nan=1.0).clip(1 / c.NOISE_GROWTH**3, c.NOISE_GROWTH)
