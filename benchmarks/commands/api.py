"""Two users of the Python API, each with a loop of their own."""

import sys
from contextlib import closing

import numpy as np

import prsrl_ros

ACTIONS = 4


def act(run: str, steps: int = 6000) -> None:
    """Fly the helicopter with a saved policy."""
    from prsrl_ros.plants import Helicopter, helicopter_teacher

    policy, plant = prsrl_ros.load(run), Helicopter(steps=steps)
    state, _ = plant.reset(seed=7)
    for _ in range(steps):
        advice = helicopter_teacher(state)
        action, risk = policy.act(state, advice=advice)
        state, *_ = plant.step(action if risk < 0.5 else advice)


def learn(entries: str, out: str, episodes: int = 6, steps: int = 1000) -> None:
    """Hold a random linear plant at rest, from a controller that is too gentle."""
    size, rng = int(entries), np.random.default_rng(0)
    drift = 0.95 * np.linalg.qr(rng.normal(size=(size, size)))[0]
    push = np.linalg.qr(rng.normal(size=(size, ACTIONS)))[0]
    gains = -0.05 * push.T @ drift
    bounds = {"action_low": [-1] * ACTIONS, "action_high": [1] * ACTIONS}
    with closing(prsrl_ros.Learner(gains.dot, state_size=size, out=out, **bounds)) as learner:
        for _ in range(episodes):
            state = rng.normal(0, 0.1, size)
            action = learner.start(state)
            for step in range(1, steps + 1):
                state = drift @ state + push @ action + rng.normal(0, 0.03, size)
                if step < steps:
                    action = learner.step(state, -state @ state)
            learner.finish(state, -state @ state, failed=False)


if __name__ == "__main__":
    {"act": act, "learn": learn}[sys.argv[1]](*sys.argv[2:])
