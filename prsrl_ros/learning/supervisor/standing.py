"""What the supervisor knows, and from that, whose turn it is."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.policy import Knowledge, Policy
from prsrl_ros.learning.supervisor.balance import Balance
from prsrl_ros.learning.supervisor.events import Event
from prsrl_ros.learning.supervisor.guard import Plan, Rung, Standard
from prsrl_ros.learning.supervisor.outcome import Outcome

WATCHED_EPISODES = 3
LONGEST_RECORD = 64  # episodes
_TRIES_PER_WATCH = 4
MOST_DEBT = 1.5  # failures: one may be bad luck, and the second halts the learning
# Allowances, in the deepest falls and in the returns of the policy behind.
BEHIND_TEACHER = 1.25, 0.15
BEHIND_KEPT = 3.0, 2.0
RESTLESSNESS = 8.0  # times the most that has been seen to do no harm


class Turn(Enum):
    TEACHER = auto()
    CANDIDATE = auto()  # the method's own policy, which explores
    TRIAL = auto()  # the frozen policy under test
    DEPLOYED = auto()


@dataclass(frozen=True)
class Tested:
    """A frozen policy, and the episodes that it drove."""

    policy: Policy
    record: tuple[Outcome, ...] = ()
    explores_first: bool = False  # it is the candidate, so its first episode is also a try


@dataclass(frozen=True, kw_only=True)
class Standing:
    teacher: tuple[Outcome, ...] = ()  # the episodes that it drove alone, oldest first
    hearsay: tuple[Outcome, ...] = ()  # the teacher's from recordings or an earlier plant
    kept: tuple[Outcome, ...] = ()  # the latest of candidates that were kept
    tried: tuple[Outcome, ...] = ()  # the latest of all candidates
    trial: Tested | None = None
    deployed: Tested | None = None
    doubt: float = 0.0  # a CUSUM of the deployed policy's episodes against the teacher's
    tries: int = 0  # since the last trial
    trials: int = 0  # since the last proof
    drops: int = 0  # in a row
    restarts: int = 0  # since the last proof
    debt: float = 0.0  # the failures while learning, less those that the teacher would have had
    stale: bool = False  # whether the plant has changed since the deployed policy was proved
    motion: tuple[Array, ...] = ()  # each episode's samples for the balance
    balance: Balance | None = None
    events: tuple[Event, ...] = ()  # at the end of the last episode

    @property
    def halted(self) -> bool:
        """Whether learning waits for the teacher to fail as often as the learner has."""
        return self.debt > MOST_DEBT

    def told(self, kind: str, reason: str) -> "Standing":
        """With one more event."""
        return replace(self, events=(*self.events, Event(kind, reason)))

    def turn(self, *, learning: bool) -> Turn:
        if learning and self.halted:
            return Turn.TEACHER
        if self.trial:
            behind = len(self.teacher) < max(WATCHED_EPISODES, len(self.trial.record) + 1)
            return Turn.TEACHER if behind else Turn.TRIAL
        if not learning:
            return Turn.DEPLOYED if self.deployed else Turn.TEACHER
        # A gain that is slow to show needs a better measure of the teacher.
        more = 0 if self.deployed else max(self.tries // _TRIES_PER_WATCH - 1, 0)
        due = min(WATCHED_EPISODES * 2**self.restarts + more, LONGEST_RECORD // 2)
        watched = len(self.teacher) >= due or (self.hearsay and self.tries < WATCHED_EPISODES)
        return Turn.CANDIDATE if watched else Turn.TEACHER


@dataclass(frozen=True)
class Supervised:
    own: Knowledge  # the method's
    standing: Standing

    @cached_property
    def policy(self) -> Plan:
        return self._plan(self.standing.turn(learning=True))

    @cached_property
    def best(self) -> Plan:
        return self._plan(self.standing.turn(learning=False))

    def _plan(self, turn: Turn) -> Plan:
        standing, own = self.standing, self.own
        teacher = Standard.of("the teacher", standing.teacher or standing.hearsay, *BEHIND_TEACHER)
        tested = standing.deployed if turn is Turn.DEPLOYED else standing.trial
        if turn is Turn.TEACHER:
            rungs: tuple[Rung, ...] = ()
        elif tested and (tested.record or not tested.explores_first or turn is Turn.DEPLOYED):
            rungs = (Rung(tested.policy, teacher, self._most_restless(tested.record)),)
        else:
            kept = Standard.of("the last kept policy", standing.kept, *BEHIND_KEPT)
            candidate = tested.policy if tested else own.policy
            most = self._most_restless(standing.kept)
            rungs = Rung(candidate, kept, most, explores=True), Rung(own.best, teacher, most)
        return Plan(rungs, own.best, standing.balance)

    def _most_restless(self, record: tuple[Outcome, ...]) -> float:
        seen = [outcome.restlessness for outcome in record + self.standing.teacher]
        return RESTLESSNESS * max(seen) if record else math.inf
