"""The least cost on the heater. Its model is linear, so the best powers solve a linear program."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from benchmarks.suite.flying import EVALUATION
from benchmarks.suite.plants import Heater
from prsrl_ros.learning.experience import Array

GOAL_STEPS = 60


def heater_floors() -> dict[str, float]:
    """Mean returns, on the plant, of powers planned with the exact model.

    `foreseeing` knows every goal from the start, so no controller does better. `surprised` learns
    each goal when it comes, as the contenders do, and plans no further than that goal.
    """
    plant = Heater()
    rest, response = _linear_model(plant)
    returns = {}
    for name, horizon in (("foreseeing", plant.steps), ("surprised", GOAL_STEPS)):
        total = 0.0
        for seed in EVALUATION:
            plant.reset(seed)
            rises = plant.goals[np.arange(plant.steps) // GOAL_STEPS].ravel() - rest
            powers = np.zeros_like(rises)
            for span in np.arange(len(powers)).reshape(-1, 2 * horizon):
                missing = (rises - response @ powers)[span]
                powers[span] = _closest(response[np.ix_(span, span)], missing, plant.high[0])
            total += sum(plant.step(power)[1] for power in powers.reshape(-1, 2))
        returns[name] = total / len(EVALUATION)
    return returns


def _linear_model(plant: Heater) -> tuple[float, Array]:
    """The temperature at rest, and the matrix from all steps' powers to their rises above it."""
    pulses = np.zeros((plant.steps, 2, 2))
    for heater, pulse in enumerate(np.eye(2)):
        plant.reset(0)
        for step in range(plant.steps):
            plant.step(pulse * (step == 0))
            pulses[step, :, heater] = plant.lab._T1, plant.lab._T2
    rest = plant.lab.Ta
    lags = np.subtract.outer(range(plant.steps), range(plant.steps))
    blocks = (pulses - rest)[lags] * (lags >= 0)[..., None, None]
    return rest, blocks.transpose(0, 2, 1, 3).reshape(2 * plant.steps, -1)


def _closest(response: Array, wanted: Array, most: float) -> Array:
    """The powers from 0 to `most` with the least sum of absolute errors."""
    size = len(wanted)
    solution = linprog(
        np.repeat([0, 1, 1], size),
        A_eq=sparse.hstack((response, sparse.eye(size), -sparse.eye(size))),
        b_eq=wanted,
        bounds=[(0, most)] * size + [(0, None)] * (2 * size),
    )
    assert solution.success, solution.message
    return solution.x[:size]
