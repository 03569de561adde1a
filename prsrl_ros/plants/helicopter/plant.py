"""The helicopter as a plant: episodes, noise and endings around the physics."""

import itertools
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from prsrl_ros.accelerate import accelerated
from prsrl_ros.errors import RunError
from prsrl_ros.learning.experience import Array
from prsrl_ros.plants.checks import finite_vector, horizon
from prsrl_ros.plants.helicopter import physics
from prsrl_ros.plants.helicopter.wind import Wind, waves, wind_parameters
from prsrl_ros.plants.tally import breach
from prsrl_ros.spec import Spec

_AXES = ("forward", "right", "down")
_TURNS = ("roll", "pitch", "yaw")
_DRAWS_PER_BLOCK = 256


class Motion(NamedTuple):
    """The true state. The world frame is north, east, down; the body's is forward, right, down."""

    velocity: Array  # (3,), world frame, m/s
    position: Array  # (3,), world frame, m
    rates: Array  # (3,), body frame, rad/s
    attitude: Array  # (4,), the quaternion (x, y, z, w) that turns body into world


class Helicopter:
    """Hover at the origin in a wind that cannot be observed.

    Actions: aileron, elevator, rudder and collective, clipped to [-1, 1] and held for 0.1 s.
    States: velocity, position and angular rates in the body frame, and the vector part of the
    attitude quaternion.
    Reward: minus the sum of the squares of those twelve, before clipping. The last step of an
    episode pays about -1749 for each step that was not flown instead, which is 0 at the horizon.
    Start: at rest on the target. The random disturbance carries over from the last episode.
    End: a failure beyond 20 m horizontally, 5 m/s, 4 pi rad/s or 30 degrees; else after `steps`.

    `wind` is `none`, `2008/0` to `2009/9`, or 2 or 8 raw numbers.
    """

    spec = Spec(
        state_names=(
            *(f"velocity_{axis}" for axis in _AXES),
            *(f"position_{axis}" for axis in _AXES),
            *(f"{turn}_rate" for turn in _TURNS),
            *(f"attitude_{part}" for part in "xyz"),
        ),
        state_units=("m/s",) * 3 + ("m",) * 3 + ("rad/s",) * 3 + ("1",) * 3,
        action_names=("aileron", "elevator", "rudder", "collective"),
        action_units=("1",) * 4,
        action_low=(-1.0,) * 4,
        action_high=(1.0,) * 4,
        period_sec=physics.PERIOD,
    )

    def __init__(self, wind: Wind = "2009/1", noise: bool = True, steps: int = 6000) -> None:
        self.wind = wind_parameters(wind)
        self.steps = horizon(steps)
        self._waves = waves(self.wind)
        self._noise = noise
        self._draws = self._normal_draws(None)
        self._disturbance = np.zeros(6)
        self.reset()

    @property
    def carry(self) -> Array:
        """The disturbance, shape (6,): accelerations along and about the body's axes."""
        return self._disturbance.copy()

    @carry.setter
    def carry(self, disturbance: Array) -> None:
        self._disturbance[:] = finite_vector("disturbance", disturbance, _AXES + _TURNS)

    @property
    def motion(self) -> Motion:
        """The world pose and velocity, unclipped."""
        starts = (physics.POSITION, physics.RATES, physics.ATTITUDE)
        return Motion(*np.split(self._body.copy(), starts))

    def reset(self, *, seed: int | None = None) -> tuple[Array, dict[str, Any]]:
        if seed is not None:
            self._draws = self._normal_draws(seed)
        self._body = np.array(physics.AT_REST)
        self._step = 0
        self._ended = False
        return np.zeros(12), {}

    def step(self, action: ArrayLike) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if self._ended:
            raise RunError("the helicopter's episode has ended: reset it before the next step")
        action = finite_vector("action", action, self.spec.action_names)
        state = np.empty(12)
        reward, failed = self._advance(
            self._body, self._disturbance, action, next(self._draws), self._waves, self._step, state
        )
        self._step += 1
        steps_left = self.steps - self._step
        if failed or not steps_left:
            self._ended = True
            reward = physics.WORST_REWARD * steps_left if steps_left else 0.0
        info = {"failure": self._broken_limits()} if failed else {}
        return state, reward, failed, self._ended and not failed, info

    def _broken_limits(self) -> str:
        velocity, position, rates, attitude = self.motion
        turned, most = np.degrees(2 * np.arccos([min(abs(attitude[3]), 1.0), physics.MIN_QW]))
        measures = (
            ("the distance", "m", np.abs(position[:2]).max(), physics.MAX_DISTANCE),
            ("the speed", "m/s", np.abs(velocity).max(), physics.MAX_SPEED),
            ("the rate of turn", "rad/s", np.abs(rates).max(), physics.MAX_RATE),
            ("the attitude's angle", "degrees", turned, most),
        )
        breaches = (breach(name, unit, size, 0, limit) for name, unit, size, limit in measures)
        return "; ".join(filter(None, breaches))

    @cached_property
    def _advance(self) -> Callable[..., tuple[float, bool]]:
        return accelerated(physics.advance, *physics.HELPERS)

    def _normal_draws(self, seed: int | None) -> Iterator[Array]:
        """Six for each step. Drawing them in blocks is faster and gives the same numbers."""
        if not self._noise:
            return itertools.repeat(np.zeros(6))
        shapes = itertools.repeat((_DRAWS_PER_BLOCK, 6))
        blocks = map(np.random.default_rng(seed).standard_normal, shapes)
        return itertools.chain.from_iterable(blocks)
