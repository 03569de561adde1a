"""Our plants as Gymnasium environments. Importing this module registers them.

gymnasium.make("prsrl_ros.plants.gym_envs:prsrl/Helicopter-v0", wind="2009/4")
gymnasium.make("prsrl_ros.plants.gym_envs:prsrl/Business-v0")
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from prsrl_ros.errors import require
from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.task import Box
from prsrl_ros.plants.business import Business
from prsrl_ros.plants.checks import finite_vector
from prsrl_ros.plants.contract import Plant
from prsrl_ros.plants.helicopter import Helicopter, physics

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = require("gymnasium", "using a plant as a Gymnasium environment")


class PlantEnv(gymnasium.Env[Array, Array]):
    """A plant whose failures are `terminated`, with actions scaled to [-1, 1] as agents expect."""

    def __init__(self, plant: Plant, state_limits: Array) -> None:
        self.plant = plant
        self.action_bounds = Box(np.array(plant.spec.action_low), np.array(plant.spec.action_high))
        self.observation_space = gymnasium.spaces.Box(-state_limits, state_limits, dtype=np.float64)
        self.action_space = gymnasium.spaces.Box(-1, 1, self.action_bounds.low.shape, np.float64)
        self.dt = plant.spec.period_sec
        self._fresh_carry = plant.carry

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """In Gymnasium a seed alone fixes an episode, so a seed also clears what carries over."""
        super().reset(seed=seed, options=options)
        if seed is not None:
            self.plant.carry = self._fresh_carry
        return self.plant.reset(seed=seed)

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        scaled = finite_vector("action", action, self.plant.spec.action_names)
        return self.plant.step(self.action_bounds.from_unit(scaled))


def helicopter_env(**settings: Any) -> PlantEnv:
    limits = (physics.MAX_SPEED, physics.MAX_DISTANCE, physics.MAX_RATE, 1.0)
    return PlantEnv(Helicopter(**settings), np.repeat(limits, 3))


def business_env(**settings: Any) -> PlantEnv:
    return PlantEnv(Business(**settings), np.full(len(Business.spec.state_names), np.inf))


gymnasium.register("prsrl/Helicopter-v0", entry_point=f"{__name__}:helicopter_env")
gymnasium.register("prsrl/Business-v0", entry_point=f"{__name__}:business_env")
