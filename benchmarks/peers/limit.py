"""The limit on the helicopter: a controller that knows the model, the wind and the clock.

Iterative LQR on the simulator's own equations gives the best flight through the wind without
gusts, which settles the trim and the feed-forward, and the feedback gains around it. In the air the
controller sees only the observations. It recovers the last gust from what the model failed to
predict, which is exact because observations carry no noise. So this is LQG around the optimal
flight: the optimum up to the plant's slight nonlinearity there, though not a proven bound.

`python -m benchmarks.peers.limit` checks that no nearby controller does better.

A model state (18,) is the body's velocity, position, rates and attitude, then the last gust.
"""

import copy

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.peers.arenas import HELICOPTER, SEEDS
from prsrl_ros.accelerate import accelerated
from prsrl_ros.learning.experience import Array
from prsrl_ros.plants import Helicopter, helicopter_teacher
from prsrl_ros.plants.helicopter import physics
from prsrl_ros.plants.helicopter.wind import waves

BODY, STATES, ACTIONS = 12, 18, 4
COST = np.diag([1.0] * BODY + [0.0] * (STATES - BODY))
ITERATIONS = 4
NUDGE = 1e-6


class Limit:
    """The plan for one wind and horizon. A `Pilot` flies it."""

    def __init__(self, plant: Helicopter) -> None:
        self._waves = waves(plant.wind)
        self._advance = accelerated(physics.advance, *physics.HELPERS)
        self.states = np.zeros((plant.steps + 1, STATES))
        self.actions = np.zeros((plant.steps, ACTIONS))
        self.gains = np.zeros((plant.steps, ACTIONS, STATES))
        observation = np.zeros(BODY)
        for step in range(plant.steps):
            self.actions[step] = helicopter_teacher(observation)
            self.states[step + 1] = self.predict(
                self.states[step], self.actions[step], step, observation
            )
        for _ in range(ITERATIONS):
            self._solve_backwards()
            self._fly_forwards()
        self.gust_from_error = np.linalg.pinv(self._slopes(plant.steps // 2)[:BODY, BODY:STATES])

    def predict(self, state: Array, action: Array, step: int, seen: Array | None = None) -> Array:
        """The next model state if no new gust comes. `seen` (12,) receives its observation."""
        body, gust = np.append(state[:BODY], _scalar_part(state)), state[BODY:].copy()
        seen = np.empty(BODY) if seen is None else seen
        self._advance(body, gust, action, np.zeros(6), self._waves, step, seen)
        return np.concatenate((body[:BODY], gust))

    def act(self, state: Array, step: int) -> Array:
        return self.actions[step] + self.gains[step] @ (state - self.states[step])

    def _slopes(self, step: int) -> Array:
        """Of the next state by state and action along the plan, shape (18, 22)."""
        points = np.append(self.states[step], self.actions[step]) + NUDGE * np.eye(STATES + ACTIONS)
        nudged = np.array([self.predict(point[:STATES], point[STATES:], step) for point in points])
        return (nudged - self.states[step + 1]).T / NUDGE

    def _solve_backwards(self) -> None:
        """One Riccati sweep, which moves the actions and renews the gains."""
        curvature, gradient = np.zeros((STATES, STATES)), np.zeros(STATES)
        for step in reversed(range(len(self.actions))):
            a, b = np.split(self._slopes(step), [STATES], axis=1)
            curvature, gradient = curvature + COST, gradient + COST @ self.states[step + 1]
            descent = -np.linalg.solve(b.T @ curvature @ b, b.T)
            self.actions[step] += descent @ gradient
            self.gains[step] = descent @ curvature @ a
            closed_loop = a + b @ self.gains[step]
            curvature, gradient = closed_loop.T @ curvature @ closed_loop, closed_loop.T @ gradient

    def _fly_forwards(self) -> None:
        state = np.zeros(STATES)
        for step in range(len(self.actions)):
            self.actions[step], self.states[step] = self.act(state, step), state
            state = self.predict(state, self.actions[step], step)
        self.states[-1] = state


class Pilot:
    """Flies a plan for one episode, from observations alone."""

    def __init__(self, plan: Limit) -> None:
        self._plan = plan
        self._step = 0
        self._expected = np.zeros(STATES)

    def __call__(self, observation: Array) -> Array:
        attitude = Rotation.from_quat(np.append(observation[9:], _scalar_part(observation)))
        body = np.append(attitude.apply(observation[:6].reshape(2, 3)), observation[6:])
        surprise = self._plan.gust_from_error @ (body - self._expected[:BODY])
        state = np.append(body, self._expected[BODY:] + physics.DISTURBANCE_MEMORY * surprise)
        action = self._plan.act(state, self._step)
        self._expected = self._plan.predict(state, action, self._step)
        self._step += 1
        return action


def _scalar_part(state: Array) -> float:
    """Of the unit quaternion whose vector part is `state[9:12]`."""
    return float(np.sqrt(1 - state[9:BODY] @ state[9:BODY]))


def check() -> None:
    """Print the cost of the plan, and of the plan with the gains or the trim of each stick off."""
    plan = Limit(HELICOPTER.plant(steps=HELICOPTER.evaluation_steps))

    def report(name: str, gain: Array | float, trim: Array | float) -> None:
        changed = copy.copy(plan)
        changed.gains = plan.gains * np.reshape(gain, (-1, 1))
        changed.actions = plan.actions + trim
        mean_return, _ = HELICOPTER.evaluate(lambda: Pilot(changed), SEEDS[0])
        print(f"{name:26}{-mean_return:8.2f}")

    report("the limit", 1.0, 0.0)
    for name, stick in zip(Helicopter.spec.action_names, np.eye(ACTIONS), strict=True):
        for sign in (-1, 1):
            report(f"{name} gains {0.1 * sign:+.0%}", 1 + 0.1 * sign * stick, 0.0)
            report(f"{name} trim {0.005 * sign:+}", 1.0, 0.005 * sign * stick)


if __name__ == "__main__":
    check()
