"""The toy cart as a Gymnasium environment, whose entries can be named and scaled at will."""

import gymnasium
import numpy as np
from guided_toys import Cart
from gymnasium.spaces import Box, Dict

ENV = "gym_carts:Cart-v0"
CART = {"plant": "gym", "env": ENV, "failure": "terminated", "steps": 150}
_ANY = Box(-np.inf, np.inf, (1,), np.float64)


class GymCart(gymnasium.Env):
    """A third name is for an entry of noise. `motor` turns the push, and `scale` the position."""

    action_space = Box(-1, 1, (1,), np.float64)
    dt = Cart.spec.period_sec

    def __init__(self, names="position speed", scale=1, motor=1, speed_weight=1, goal=0):
        self._cart, self._names = Cart(), names.split()
        self._scale, self._motor, self._weight, self._goal = scale, motor, speed_weight, goal
        self.observation_space = Dict([(name, _ANY) for name in self._names])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._seen(*self._cart.reset(seed=seed)[0]), {}

    def step(self, action):
        (position, speed), _, failed, *_ = self._cart.step(self._motor * action)
        cost = (position - self._goal) ** 2 + self._weight * speed**2
        return self._seen(position, speed), -cost, failed, False, {}

    def _seen(self, position, speed):
        values = self._scale * position, speed, self.np_random.normal()
        return {name: np.array([x]) for name, x in zip(self._names, values, strict=False)}


def stiffer(state):
    return [-0.4 * state[0] - 0.25 * state[1]]


def in_cm_and_reversed(state):
    return [0.003 * state[0] + 0.2 * state[1]]


gymnasium.register("Cart-v0", GymCart)
