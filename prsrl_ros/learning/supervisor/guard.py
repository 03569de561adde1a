"""The supervisor within an episode: it withdraws a policy that falls behind."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.experience import EMPTY, Array, Observation
from prsrl_ros.learning.policy import Policy, Situation, Suggestion
from prsrl_ros.learning.supervisor import events
from prsrl_ros.learning.supervisor.balance import Balance, Smoother
from prsrl_ros.learning.supervisor.events import Event
from prsrl_ros.learning.supervisor.outcome import Outcome

_LOOK_EVERY = 5  # steps
_SUDDEN = 10.0  # times the reward's latest changes
_FAMILIAR = 0.7  # of theta
_AFTERMATH = 100  # steps of the teacher's, in which it may still be mending what the learner did


@dataclass(frozen=True)
class Standard:
    """What the policy behind would have earned."""

    name: str
    level: float = 0.0  # a step
    allowance: float = math.inf  # the most by which any stretch may fall short of that
    recovery: float = 0.0  # steps: the allowance for a setback, over the size of that setback

    @classmethod
    def of(cls, name: str, record: Sequence[Outcome], falls: float, share: float) -> "Standard":
        """Allow `falls` times its own deepest fall, and a `share` of its return."""
        record = [outcome for outcome in record if not outcome.failed and outcome.curve.size]
        if not record:
            return cls(name)
        level = sum(o.curve[1, -1] for o in record) / sum(o.curve[0, -1] for o in record)
        deepest = max(outcome.deepest_fall(level) for outcome in record)
        size = float(np.mean([abs(outcome.total) for outcome in record]))
        setback = level - min(outcome.worst_reward for outcome in record)
        recovery = falls * deepest / setback if setback > 0 else 0.0
        return cls(name, float(level), falls * deepest + share * size, recovery)


@dataclass(frozen=True)
class Rung:
    policy: Policy
    standard: Standard
    restlessness: float = math.inf  # the most that its correction may have in an episode
    explores: bool = False


@dataclass(frozen=True)
class Plan:
    """Who drives an episode: the first rung until it is withdrawn, and so on, then the teacher."""

    rungs: tuple[Rung, ...]
    idle: Policy  # answers while the teacher drives, which keeps its memory up to date
    balance: Balance | None = None

    def __len__(self) -> int:
        return len(self.rungs[0].policy if self.rungs else self.idle)

    def unguarded(self) -> "Plan":
        """For use where no reward is heard."""
        return Plan(tuple(Rung(rung.policy, Standard("")) for rung in self.rungs[:1]), self.idle)

    def suggest(self, situation: Situation, withdrawals: int = 0) -> Suggestion:
        rung = self.rungs[withdrawals] if withdrawals < len(self.rungs) else None
        suggestion = (rung.policy if rung else self.idle).suggest(situation)
        if rung is None:
            suggestion.hazard = 1.0
        elif not rung.explores:
            suggestion.noise, suggestion.noise_scale = EMPTY, 0 * suggestion.noise_scale
        return suggestion


class Guard:
    """Follows the rewards with a CUSUM for each rung. A bare policy has no rungs."""

    def __init__(self, policy: Policy, tell: Callable[[Event], None]) -> None:
        self.withdrawals = 0
        self.changed = False
        self._policy = policy
        self._tell = tell
        self._shortfalls = [0.0] * len(policy.rungs if isinstance(policy, Plan) else ())
        self._setbacks = self._shortfalls.copy()
        self._reward, self._unrest = math.inf, 0.0
        self._smoother = Smoother()
        self._errors: list[Array] = []  # of the balance
        self._since_learner = _AFTERMATH
        self._advice = self._correction = EMPTY
        self._restlessness = 0.0

    def suggest(self, observation: Observation, situation: Situation) -> Suggestion:
        plan = self._policy
        if not isinstance(plan, Plan):
            return plan.suggest(situation)
        if observation.step and len(situation.applied) and not observation.ending:
            self._weigh(plan.rungs, observation, situation.by_learner)
            self._listen(plan.rungs, observation.step, situation)
            if plan.balance and not self.changed:
                self._look(plan.balance, observation.step, situation)
        self._advice = situation.advice
        suggestion = plan.suggest(situation, self.withdrawals)
        if situation.after_reset or not suggestion.distance < _FAMILIAR * suggestion.theta:
            self._smoother = Smoother()  # the balance is known only where the plant has been
        return suggestion

    def _weigh(self, rungs: Sequence[Rung], observation: Observation, by_learner: bool) -> None:
        self._since_learner = 0 if by_learner else self._since_learner + 1
        # A new goal makes the reward drop at once, and a poor policy makes it slide.
        drop, self._reward = self._reward - observation.reward, observation.reward
        sudden = drop > _SUDDEN * self._unrest and (self._unrest > 0 or observation.step == 1)
        self._unrest += (abs(drop) - self._unrest) / 5 if drop < math.inf else 0.0
        for index in range(self.withdrawals, len(rungs)):
            standard = rungs[index].standard
            lack = standard.level - observation.reward
            if lack < 0 or self._since_learner < _AFTERMATH:
                self._shortfalls[index] = max(self._shortfalls[index] + lack, 0.0)
            if sudden:
                self._setbacks[index] += max(lack, 0.0) * standard.recovery
            elif not self._shortfalls[index]:
                self._setbacks[index] = 0.0
            if self._shortfalls[index] > max(standard.allowance, self._setbacks[index]):
                reason = f"it fell {self._shortfalls[index]:.3g} behind {standard.name}"
                self._withdraw(index, reason, observation.step)

    def _listen(self, rungs: Sequence[Rung], step: int, situation: Situation) -> None:
        """An oscillation shows in the commands long before it costs much."""
        ours = situation.by_learner and len(self._advice) and self.withdrawals < len(rungs)
        before, self._correction = (
            self._correction,
            situation.applied - self._advice if ours else EMPTY,
        )
        if ours and len(before):
            change = self._correction - before
            self._restlessness += change.dot(change)
            if self._restlessness > rungs[self.withdrawals].restlessness:
                self._withdraw(self.withdrawals, "its commands shake", step)

    def _withdraw(self, index: int, reason: str, step: int) -> None:
        self.withdrawals, self._restlessness, self._correction = index + 1, 0.0, EMPTY
        heir = "the last kept policy" if self.withdrawals < len(self._shortfalls) else "the teacher"
        self._tell(Event(events.WITHDRAWN, f"{reason}, so {heir} drives", step))

    def _look(self, balance: Balance, step: int, situation: Situation) -> None:
        smoother = self._smoother
        smoother.add(situation.state, situation.applied)
        if not smoother.is_warm or step % _LOOK_EVERY:
            return
        self._errors = [
            *self._errors[-(balance.window // _LOOK_EVERY) :],
            balance.errors(smoother.row()),
        ]
        errors = sum(self._errors, 0 * balance.allowed) / len(self._errors)
        action = int(np.argmax(np.abs(errors) / balance.allowed))
        full = len(self._errors) > balance.window // _LOOK_EVERY
        if full and abs(errors[action]) > balance.allowed[action]:
            self.changed = True
            off = f"{errors[action] / 2:+.1%} of its range"
            reason = f"for the same motion, action {action} is off by {off}"
            self._tell(Event(events.PLANT_CHANGED, reason, step))
