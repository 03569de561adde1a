"""Other people's Gymnasium plants, each with a mediocre hand-written teacher.

Reacher and Swimmer need `pip install gymnasium[mujoco]`, the lander `gymnasium[box2d]`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import gymnasium
import numpy as np

from prsrl_ros.plants.contract import TeacherSource


def swing_up(state):
    """Pump energy until the pendulum is near the top, then hold it with a weak, biased PD."""
    cos, sin, speed = state
    if cos > 0.85:
        return [-7.0 * np.arctan2(sin, cos) - 1.0 * speed + 0.4]
    energy = speed**2 / 2 + 15.0 * (cos - 1)
    return [-0.03 * energy * speed]


class Servo(gymnasium.Wrapper):
    """Pendulum-v1 as a servo: hold an angle that keeps moving, with one step of actuator delay.

    The state is the angle from hanging down, its rate, and the target. Going over the top is a
    failure.
    """

    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (3,), np.float64)

    def __init__(self):
        super().__init__(gymnasium.make("Pendulum-v1", g=3.0, max_episode_steps=300))

    def reset(self, *, seed=None, options=None):
        self.env.reset(seed=seed)
        self.unwrapped.state = np.array([np.pi, 0.0])
        self._pending, self._steps = np.zeros(1, np.float32), 0
        return self._observe(), {}

    def step(self, action):
        *_, truncated, info = self.env.step(self._pending)
        self._pending, self._steps = action, self._steps + 1
        angle, _, target = state = self._observe()
        reward = -((angle - target) ** 2) - 0.01 * action[0] ** 2
        return state, reward, abs(angle) > np.pi, truncated, info

    def _observe(self):
        if self._steps % 60 == 0:
            self._target = self.np_random.uniform(-1.2, 1.2)
        angle, speed = self.unwrapped.state
        return np.array([angle - np.pi, speed, self._target])


class ServoPid:
    def __init__(self):
        self._integral = 0.0

    def advise(self, state, dt, applied):
        angle, speed, target = state
        self._integral = np.clip(self._integral + dt * (target - angle), -2, 2)
        return [0.8 * (target - angle) + 0.6 * self._integral - 0.35 * speed]


def reach(state):
    """Pull the fingertip to the target with a soft spring, through the transposed Jacobian."""
    first, second = np.arctan2(state[2:4], state[0:2])
    outer = 0.11 * np.array([-np.sin(first + second), np.cos(first + second)])
    inner = 0.1 * np.array([-np.sin(first), np.cos(first)])
    return -3.0 * np.array([inner + outer, outer]) @ state[8:10] - 0.02 * state[6:8]


def land(state):
    """Lean towards the pad, and sink slowly."""
    x, y, x_speed, y_speed, angle, spin, *legs = state
    if any(legs):
        return [-1.0, 0.0]
    lean = np.clip(0.3 * x + 0.8 * x_speed, -0.3, 0.3)
    return [-2.0 * y - 12.0 * y_speed - 0.5, 8.0 * (angle - lean) + 12.0 * spin]


def rock(state):
    """Push the car the way it is going."""
    return [np.tanh(150.0 * state[1] + 0.2)]


def swim(state):
    """Each joint chases the other, which makes a travelling wave."""
    first, second = state[1:3]
    return [
        0.3 * np.tanh(3.0 * second + 0.3) - 0.2 * first,
        -0.3 * np.tanh(3.0 * first) - 0.2 * second,
    ]


@dataclass(frozen=True)
class GymTask:
    env: Callable[[], gymnasium.Env]
    teacher: TeacherSource
    failure: str | Callable[..., bool] = "never"


def _made(name):
    return lambda: gymnasium.make(name)


TASKS = {
    "pendulum": GymTask(_made("Pendulum-v1"), swing_up),
    "servo": GymTask(Servo, ServoPid, "terminated"),
    "reacher": GymTask(_made("Reacher-v5"), reach),
    "lander": GymTask(
        _made("LunarLanderContinuous-v3"), land, lambda _state, reward, *_: reward == -100
    ),
    "car": GymTask(_made("MountainCarContinuous-v0"), rock),
    "swimmer": GymTask(_made("Swimmer-v5"), swim),
}
