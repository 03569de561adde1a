"""The suite's plants with their teachers' gains laid open. Nothing else about them changes.

`factors` multiply the gains that the teacher ships with, and `RANGES` bound the factors.
"""

from typing import ClassVar

import numpy as np

from benchmarks.peers.suite.fast_quad import FastQuad
from benchmarks.suite.plants import Arm, Car, Heater
from prsrl_ros.learning.experience import Array

Ranges = dict[str, tuple[float, float]]


class Tunable:
    RANGES: ClassVar[Ranges]

    def __init__(self) -> None:
        super().__init__()
        self.factors = dict.fromkeys(self.RANGES, 1.0)

    def _each(self, *names: str) -> Array:
        return np.array([self.factors[name] for name in names])


class TunableArm(Tunable, Arm):
    """P, D and the integral's rate, for the three large joints and for the wrist's three."""

    RANGES: ClassVar[Ranges] = {
        "p": (0.5, 30), "d": (0.5, 5), "i": (0.5, 30),
        "wrist_p": (0.5, 30), "wrist_d": (0.5, 5), "wrist_i": (0.5, 30),
    }  # fmt: skip

    def begin(self, seed: int) -> None:
        super().begin(seed)
        p, d, self._rate = (self._each(name, f"wrist_{name}").repeat(3) for name in "pdi")
        self.KP, self.KD = p * Arm.KP, d * Arm.KD

    def control(self, s: Array) -> Array:
        self.integral += (self._rate - 1) * self.dt * s[:6]  # The teacher adds the rest.
        return super().control(s)


class TunableCar(Tunable, Car):
    """The look-ahead's constant part, its part that grows with speed, and the steering's gain."""

    RANGES: ClassVar[Ranges] = {"distance": (0.25, 2), "time": (0.25, 2), "gain": (0.5, 2)}

    def control(self, s: Array) -> list[float]:
        distance, time, gain = self._each(*self.RANGES)
        reach = 3 * distance + 0.7 * time * self.x[3]
        dx, dy = self.road[self.at + int(4 * reach)] - self.x[:2]
        bearing = np.arctan2(dy, dx) - self.x[4]
        return [np.arctan(2 * gain * (self.p.a + self.p.b) * np.sin(bearing) / reach)]


class TunableQuad(Tunable, FastQuad):
    """P and D on position, level and upright. The attitude loop belongs to the plant."""

    RANGES: ClassVar[Ranges] = {
        "p": (0.5, 30), "d": (0.5, 8), "upright_p": (0.5, 30), "upright_d": (0.5, 8),
    }  # fmt: skip

    def __init__(self) -> None:
        super().__init__()
        self._p, self._d = self.se3.kp_pos, self.se3.kd_pos

    def begin(self, seed: int) -> None:
        super().begin(seed)
        self.se3.kp_pos = self._p * self._each("p", "p", "upright_p")
        self.se3.kd_pos = self._d * self._each("d", "d", "upright_d")


class TunableHeater(Tunable, Heater):
    """P and I of each loop."""

    RANGES: ClassVar[Ranges] = {"p1": (0.5, 30), "i1": (0.1, 10), "p2": (0.5, 30), "i2": (0.1, 10)}

    def control(self, s: Array) -> Array:
        p, i = 3 * self._each("p1", "p2"), 3 / 160 * self._each("i1", "i2")
        self.integral = np.clip(self.integral - self.dt * i * s[:2], 0, 100)
        return self.integral - p * s[:2]


TUNABLE = {"arm": TunableArm, "car": TunableCar, "quad": TunableQuad, "heater": TunableHeater}
