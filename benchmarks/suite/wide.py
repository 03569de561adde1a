"""What one update costs on a plant with a very long state."""

import resource
import time

import numpy as np

from benchmarks.suite.flying import fly, learner_on
from benchmarks.suite.plants import Plant

EPISODES = 4  # three of the teacher's and a candidate's, after which the model is fitted


class Wide(Plant):
    """Noisy first-order lags, each pushed by one of six actions and by its neighbour."""

    dt, steps = 0.02, 1500
    high = np.ones(6)
    low = -high

    def __init__(self, size):
        self.pushed_by = np.arange(size) % len(self.high)

    def begin(self, _):
        self.x = np.zeros(len(self.pushed_by))

    def observe(self):
        return self.x

    def control(self, state):
        return -0.5 * state[: len(self.high)]

    def move(self, action):
        pushes = action[self.pushed_by] + 0.2 + self.rng.normal(0, 0.05, len(self.x))
        self.x = 0.8 * self.x + 0.05 * np.roll(self.x, 1) + 0.2 * pushes
        return -np.mean(self.x**2), False, False


def wide_update(size: str, seed: int) -> dict[str, float]:
    """The CPU time of the last episode with its update, and the process's peak of memory."""
    plant = Wide(int(size))
    with learner_on(plant, seed=seed, sigma=0.05) as learner:
        for episode in range(EPISODES):
            began = time.process_time()
            fly(plant, learner, episode)
        seconds = time.process_time() - began
    return {"cpu_sec": seconds, "peak_mb": peak_mb()}


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
