"""One-dimensional tasks and episodes, small enough to work out by hand."""

import numpy as np

from prsrl_ros.learning.experience import EMPTY, Ending, Episode, Observation, Source
from prsrl_ros.learning.methods import make_actor, make_improver
from prsrl_ros.learning.policy import Situation, Suggestion
from prsrl_ros.learning.task import Box, Task
from prsrl_ros.settings import Settings


def line(limit=np.inf):
    """One state within ±limit, and one action in [-1, 1]."""
    limits = Box(np.array([-limit]), np.array([limit]))
    return Task(
        actions=Box(-np.ones(1), np.ones(1)), limits=limits, soft_limits=limits, scales=np.ones(1)
    )


def toy_settings(**changes):
    return Settings().changed(**{"method": "prsrl", "theta": 0.3, "sigma": 0.1} | changes)


def episode(states, rewards=0.0, actions=0.0, by=Source.TEACHER, failed=False, valid=True):
    def each(value, kind=float):
        return np.broadcast_to(value, len(states) - 1).astype(kind)

    return Episode(
        states=np.array(states, dtype=float)[:, None],
        actions=each(actions)[:, None],
        rewards=each(rewards),
        sources=each(by, np.int64),
        valid=each(valid, bool),
        cases=each(-1, np.int64),
        failed=failed,
    )


def seen(state=0.0, step=0):
    return Observation(1, step, np.array([state]), 0.0, Ending.RUNNING, EMPTY, Source.NONE, 0.1)


def suggestion(**changes):
    fields = {"action": np.array([0.5]), "distance": 0.0, "case": 0, "theta": 0.3, "sigma": 0.0}
    return Suggestion(**fields | {"noise_scale": np.ones(1), "memory": EMPTY} | changes)


class Toy:
    """A run that is shown episodes, and can be asked what it would do."""

    def __init__(self, limit=np.inf, **changes):
        settings, task = toy_settings(**changes), line(limit)
        self.actor = make_actor(settings, task)
        self.improver = make_improver(settings, task)
        self.knowledge = self.improver.initial()
        self._rng = np.random.default_rng(0)

    def learn(self, *episodes):
        for shown in episodes:
            self.knowledge = self.improver.update(self.knowledge, shown, self._rng)
        return self

    def suggest(self, state):
        return self.knowledge.policy.suggest(Situation(np.array([float(state)])))

    def choose(self, state):
        return self.actor.choose(seen(state), self.suggest(state))

    def risks(self, *states):
        return [self.choose(state).risk for state in states]
