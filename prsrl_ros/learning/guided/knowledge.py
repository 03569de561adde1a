"""All that the guided method carries from one episode to the next."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from prsrl_ros.learning.case_base import CaseBase
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.guided.home import Home
from prsrl_ros.learning.guided.policy import Controller, GuidedPolicy
from prsrl_ros.learning.guided.regions import Regions
from prsrl_ros.learning.guided.results import Results
from prsrl_ros.learning.task import Task

_FIRST_RADIUS = 1.5  # sigmas
_LEAST_NOISE_LIMIT = 0.25
_WATCH_AGAIN = 3  # episodes, for each restart so far


@dataclass(frozen=True, kw_only=True)
class GuidedKnowledge:
    candidate: GuidedPolicy  # flies next, unless it is the teacher's turn
    verified: Controller  # the best that has flown; at first the imitation
    home: Home
    log: Log
    results: Results
    radius: float = _FIRST_RADIUS  # of the trust region, in sigmas
    promise: float = 0.0  # what the last change should gain in each step
    noise_limit: float = 1.0  # the largest share of sigma
    flights: int = 0  # episodes in which the learner acted, since the last restart
    restarts: int = 0
    watch_from: int = 0  # the learner does not act until more episodes than this are logged
    teachers_turn: bool = True
    proven: bool = False  # whether `verified` is deployed in the teacher's place

    @classmethod
    def empty(cls, task: Task, depth: int) -> "GuidedKnowledge":
        n, m = task.state_size, task.action_size
        gains = np.zeros((1, m, 1 + n + depth * (n + m)))
        idle = Controller(
            regions=Regions.whole(n),
            gains=gains,
            teacher=gains,
            deferred=np.ones(1),
            rest=np.zeros(m),
        )
        cases = CaseBase.empty(np.ones(n) if task.scales is None else task.scales, m)
        policy = GuidedPolicy(cases=cases, controller=idle, theta=1.0, sigma=0.0)
        home = Home(centre=np.zeros(n), spread=np.ones(n), reward_floor=0.0)
        return cls(
            candidate=policy, verified=idle, home=home, log=Log.empty(task), results=Results()
        )

    @cached_property
    def policy(self) -> GuidedPolicy:
        return self._teacher if self.teachers_turn else self.candidate

    @cached_property
    def best(self) -> GuidedPolicy:
        return replace(self.candidate, controller=self.verified) if self.proven else self._teacher

    def revised(self, **changes: Any) -> "GuidedKnowledge":
        """With `changes` to the candidate."""
        return replace(self, candidate=replace(self.candidate, **changes))

    def after_failure(self) -> "GuidedKnowledge":
        """Explore half as much from now on."""
        limit = max(self.noise_limit / 2, _LEAST_NOISE_LIMIT)
        return replace(self, noise_limit=limit).revised(noise=min(self.candidate.noise, limit))

    def retreated(self, controller: Controller) -> "GuidedKnowledge":
        """Go on with care from `controller`, which need not keep up with those before it."""
        return replace(
            self.revised(controller=controller, noise=self.noise_limit),
            verified=controller,
            results=self.results.without_learner(),
            radius=_FIRST_RADIUS / 2,
            promise=0.0,
        )

    def restarted(self) -> "GuidedKnowledge":
        """Give up the controller and watch the teacher again, for longer each time."""
        return replace(
            self.retreated(self.verified),
            flights=0,
            restarts=self.restarts + 1,
            watch_from=self.log.count + _WATCH_AGAIN * (self.restarts + 1),
            teachers_turn=True,
            proven=False,
        )

    @property
    def _teacher(self) -> GuidedPolicy:
        return replace(self.candidate, controller=self.candidate.controller.deferring())
