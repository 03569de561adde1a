"""A cart on a line, small enough to learn in a fraction of a second."""

from functools import cache

import numpy as np

from prsrl_ros import training
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.spec import Spec


class Cart:
    """Hold it at zero against a steady load and gusts. A push may arrive `delay` steps late."""

    spec = Spec.numbered(2, [-1.0], [1.0], 0.1)
    carry = np.empty(0)

    def __init__(self, delay=0):
        self._delay = delay

    def reset(self, *, seed=None):
        self._rng, self._state, self._gust = np.random.default_rng(seed), np.zeros(2), 0.0
        self._pushes = [0.0] * self._delay
        return self._state.copy(), {}

    def step(self, action):
        self._pushes.append(action[0])
        self._gust = 0.9 * self._gust + 0.02 * self._rng.standard_normal()
        force = 3 * self._pushes.pop(0) - self._state[1] + 0.3 + self._gust
        self._state += 0.1 * np.array([self._state[1], force])
        return self._state.copy(), -self._state @ self._state, abs(self._state[0]) > 3, False, {}


def soft_spring(state):
    return [-0.3 * state[0] - 0.2 * state[1]]


def cart_problem(delay=0, teacher=soft_spring, **settings):
    given = {"plant": "gym", "method": "guided", "episodes": 16, "steps": 150, **settings}
    return make_problem(resolve(given), lambda _: Cart(delay), teacher)


def evaluated(problem, checkpoint, **changes):
    rows = training.evaluate_checkpoint(problem, checkpoint, **{"episodes": 2, **changes})
    assert not any(row.failed for row in rows)
    return np.mean([row.total_reward for row in rows])


@cache
def cart_run():
    """The checkpoints of one ordinary run."""
    return list(training.episodes(cart_problem()))
