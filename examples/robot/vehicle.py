"""The physics of a small underwater vehicle and of the goal it follows. Needs only NumPy.

It moves in a vertical plane. Every vector is (forward, up), in SI units.
"""

from collections import deque

import numpy as np

TICK_SEC = 0.01

MASS = np.array([20.0, 26.0])  # with the water that moves along
LINEAR_DRAG = np.array([22.0, 28.0])
QUADRATIC_DRAG = np.array([30.0, 40.0])
LIFT = 20.0  # N upwards for each m/s forwards
LOAD = np.array([-3.0, -8.0])  # the tether's pull, and weight less buoyancy

MAX_THRUST = 50.0
DEADBAND = 1.5
THRUST_DELAY_SEC = 0.1
THRUST_LAG_SEC = 0.15

TURBULENCE = 0.7  # N
TURBULENCE_SEC = 0.5
POSITION_NOISE = 0.002
VELOCITY_NOISE = 0.004

START = np.array([0.0, -5.0])
GOAL_SPEED = np.array([0.25, 0.15])  # RMS
GOAL_PERIODS_SEC = (5.0, 25.0)
GOAL_WAVES = 5
GOAL_RAMP_SEC = 3.0


class Goal:
    """A point that sets off from the start and wanders about it, along a path fixed by `rng`."""

    def __init__(self, rng: np.random.Generator) -> None:
        shape = (GOAL_WAVES, 2)
        shortest, longest = GOAL_PERIODS_SEC
        spread = (np.arange(GOAL_WAVES)[:, None] + rng.random(shape)) / GOAL_WAVES
        self._frequencies = 2 * np.pi / (shortest * (longest / shortest) ** spread)
        self._phases = rng.uniform(0, 2 * np.pi, shape)
        self._amplitudes = GOAL_SPEED * np.sqrt(2 / GOAL_WAVES) / self._frequencies

    def position(self, time_sec: float) -> np.ndarray:
        waves = self._amplitudes * np.sin(self._frequencies * time_sec + self._phases)
        return START + np.tanh(time_sec / GOAL_RAMP_SEC / 2) ** 2 * waves.sum(axis=0)

    def velocity(self, time_sec: float) -> np.ndarray:
        return (self.position(time_sec + TICK_SEC) - self.position(time_sec)) / TICK_SEC


class Vehicle:
    """Its thrusters are late and sluggish, ignore small commands and saturate on large ones."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self.position = START.copy()
        self.velocity = np.zeros(2)
        self._thrust = np.zeros(2)
        self._turbulence = np.zeros(2)
        self._on_the_way = deque([np.zeros(2)] * round(THRUST_DELAY_SEC / TICK_SEC))

    def tick(self, command: np.ndarray) -> None:
        self._on_the_way.append(command)
        arrived = self._on_the_way.popleft()
        wanted = np.where(abs(arrived) < DEADBAND, 0.0, arrived.clip(-MAX_THRUST, MAX_THRUST))
        self._thrust += (wanted - self._thrust) * TICK_SEC / THRUST_LAG_SEC

        decay = TICK_SEC / TURBULENCE_SEC
        eddy = self._rng.normal(0.0, TURBULENCE * np.sqrt(2 * decay), 2)
        self._turbulence += eddy - decay * self._turbulence

        drag = (LINEAR_DRAG + QUADRATIC_DRAG * abs(self.velocity)) * self.velocity
        force = self._thrust - drag + LOAD + self._turbulence
        force[1] += LIFT * self.velocity[0]
        self.velocity += force / MASS * TICK_SEC
        self.position += self.velocity * TICK_SEC

    def sensed_position(self) -> np.ndarray:
        return self._rng.normal(self.position, POSITION_NOISE)

    def sensed_velocity(self) -> np.ndarray:
        return self._rng.normal(self.velocity, VELOCITY_NOISE)
