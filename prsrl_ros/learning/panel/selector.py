"""Within an episode: whose advice counts at each step."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from prsrl_ros.learning.experience import Observation
from prsrl_ros.learning.panel.regions import Regions
from prsrl_ros.learning.policy import Policy, Situation
from prsrl_ros.learning.supervisor.events import WITHDRAWN, Event
from prsrl_ros.learning.supervisor.guard import Guard, Plan, Rung, Standard

DWELL = 5  # steps in another teacher's region before it takes over, so that a border is no chatter


@dataclass(frozen=True, kw_only=True)
class PanelPlan(Plan):
    regions: Regions
    standards: tuple[Standard, ...] = ()  # the first teacher's

    def unguarded(self) -> "PanelPlan":
        return replace(self, rungs=super().unguarded().rungs, balance=None, standards=())


class Selector:
    """Follows the regions, and gives way to the first teacher that is not silent."""

    def __init__(self, tell: Callable[[Event], None]) -> None:
        self._tell = tell
        self._teacher: int | None = None
        self._elsewhere = 0  # steps

    def swap(self, policy: Policy) -> None:
        self._regions = policy.regions if isinstance(policy, PanelPlan) else None
        self._guard = None
        if isinstance(policy, PanelPlan) and policy.standards:
            plan = Plan(tuple(Rung(policy.idle, each) for each in policy.standards), policy.idle)
            self._guard = Guard(plan, self._withdraw)

    @property
    def withdrawn(self) -> bool:
        return bool(self._guard and self._guard.withdrawals)

    def choose(self, observation: Observation) -> int:
        """The teacher's index, or -1 if there is none to choose from."""
        if self._regions is None or not (len(observation.all_advice) and len(observation.advice)):
            return -1
        if self._guard and not self.withdrawn:
            ours = Situation(observation.state, applied=observation.applied, by_learner=True)
            self._guard.suggest(observation, ours)
        wanted = self._regions.teacher_at(observation.state)
        self._elsewhere = (self._elsewhere + 1) * (wanted != self._teacher)
        stale = self._teacher not in self._regions.teachers
        if observation.after_reset or stale or self._elsewhere >= DWELL:
            self._teacher, self._elsewhere = wanted, 0
        heard = np.isfinite(observation.all_advice[:: len(observation.advice)])
        teacher = 0 if self.withdrawn or self._teacher is None else self._teacher
        return teacher if heard[teacher] else int(heard.argmax())

    def _withdraw(self, event: Event) -> None:
        reason = "the choice of teachers fell behind the first teacher, which now drives"
        self._tell(Event(WITHDRAWN, reason, event.step))
