"""How a correction from another run earns its place: watch, check, try, and adopt or drop.

Once that is decided, the knowledge and the supervisor are those of any other run.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from prsrl_ros.learning.experience import Episode, Source
from prsrl_ros.learning.guided.correction import Correction
from prsrl_ros.learning.guided.rule import GuidedKnowledge
from prsrl_ros.learning.guided.scales import Scales
from prsrl_ros.learning.guided.transfer import Carried
from prsrl_ros.learning.policy import Judgement
from prsrl_ros.learning.supervisor import events
from prsrl_ros.learning.supervisor.guard import Plan, Rung, Standard
from prsrl_ros.learning.supervisor.outcome import Comparison, Outcome
from prsrl_ros.learning.supervisor.standing import Supervised, Tested
from prsrl_ros.learning.supervisor.supervisor import Supervisor
from prsrl_ros.learning.task import Task

_WATCHED = 2  # episodes: the fewest that give a known region its radius, and returns a spread
_MOST_TRIES = 3  # episodes
_CLEAR = 2.0  # standard errors
_BEHIND_TEACHER = 0.75, 0.05  # a candidate is allowed more, as it is a small step from a kept one


@dataclass(frozen=True)
class Audition(Supervised):
    """What a run knows while a carried correction is neither adopted nor dropped."""

    carried: Carried
    restlessness: float | None = None  # the most that it may have, once it is its turn
    record: tuple[Outcome, ...] = ()

    @cached_property
    def policy(self) -> Plan:
        """It drives without noise, and with nothing between it and the teacher."""
        if self.restlessness is None:
            return Plan((), self.own.best)
        teacher = Standard.of("the teacher", self.standing.teacher, *_BEHIND_TEACHER)
        known = self.carried.allowed_for(_guided(self).known)
        policy = _holding(self.own, self.carried.correction, known=known).best
        return Plan((Rung(policy, teacher, self.restlessness),), self.own.best)


class Auditioner(Supervisor):
    """The supervisor of a guided run that was given another run's correction."""

    def __init__(self, *parts: Any, task: Task, roughness: float, **options: Any) -> None:
        super().__init__(*parts, **options)
        self._task = task
        self._roughness = roughness

    def resumed(self, saved: Supervised) -> Supervised:
        """A deployment tries nothing."""
        return super().resumed(saved if self._learning else Supervised(saved.own, saved.standing))

    def update(
        self,
        knowledge: Supervised,
        episode: Episode,
        rng: np.random.Generator,
        judgement: Judgement = Judgement.KEPT,
    ) -> Supervised:
        if not isinstance(knowledge, Audition) or not episode.valid.any():
            return super().update(knowledge, episode, rng, judgement)
        if knowledge.restlessness is not None and episode.by(Source.LEARNER).any():
            standing = replace(knowledge.standing, events=())
            return self._tried(replace(knowledge, standing=standing), episode, rng)
        after = super().update(Supervised(knowledge.own, knowledge.standing), episode, rng)
        return self._checked(replace(knowledge, own=after.own, standing=after.standing))

    def _checked(self, audition: Audition) -> Supervised:
        """Let it drive once the teacher has been watched, unless that spoke against it."""
        teacher, carried, log = audition.standing.teacher, audition.carried, _guided(audition).log
        waiting = audition.restlessness is None
        if not (waiting and len(teacher) >= _WATCHED and len(audition.own.best)):
            return audition
        if contrary := carried.contrary(log):
            return _dropped(
                audition,
                f"in action {', '.join(map(str, contrary))} this teacher does the opposite of that "
                "run's. If a sign has changed, say so in transfer_map",
            )
        carried = replace(carried, correction=carried.within(log, self._task.most_correction))
        # A correction changes by no more than the command and the advice together.
        change = (self._roughness + 1) * Scales.of(log).roughness
        most = change**2 * log.action_size * max(outcome.steps for outcome in teacher)
        audition = replace(audition, carried=carried, restlessness=most)
        return _told(audition, events.TRYING, "the carried correction drives, without noise")

    def _tried(self, audition: Audition, episode: Episode, rng: np.random.Generator) -> Supervised:
        """The method never hears of the episode that loses, so that it learns as it would have."""
        if episode.failed or episode.withdrawals:
            standing = replace(audition.standing, debt=audition.standing.debt + episode.failed)
            audition = replace(audition, standing=standing)
            return _dropped(audition, "it failed" if episode.failed else "it was withdrawn")
        if (outcome := self.outcome(episode)) is None:
            return audition
        record = (*audition.record, outcome)
        lead, error = Comparison(record, audition.standing.teacher).lead
        is_last = len(record) >= _MOST_TRIES
        if lead < (error if is_last else 0):
            return _dropped(audition, "it did no better than the teacher")
        own = self.improver.update(audition.own, episode, rng, Judgement.OTHER)
        audition = replace(audition, own=own, record=record)
        return _adopted(audition) if is_last or lead > _CLEAR * error else audition


def _adopted(audition: Audition) -> Supervised:
    """Learning goes on from it. A search for a gain cannot, so there it is tested as it is."""
    own, standing = _holding(audition.own, audition.carried.correction), audition.standing
    reason = "the carried correction led the teacher. It is kept, and has yet to be proved"
    if _guided(audition).boost:
        own, standing = audition.own, replace(standing, trial=Tested(own.best), trials=1)
    return _told(Supervised(own, standing), events.ADOPTED, reason)


def _dropped(audition: Audition, why: str) -> Supervised:
    reason = f"the run goes on without the carried correction: {why}"
    return _told(Supervised(audition.own, audition.standing), events.DROPPED, reason)


def _told(knowledge: Supervised, kind: str, reason: str) -> Supervised:
    return replace(knowledge, standing=knowledge.standing.told(kind, reason))


def _guided(knowledge: Any) -> GuidedKnowledge:
    return knowledge if isinstance(knowledge, GuidedKnowledge) else _guided(knowledge.own)


def _holding(knowledge: Any, correction: Correction, **more: Any) -> Any:
    """The guided method's knowledge with `correction` as its own, inside whatever watches it."""
    if isinstance(knowledge, GuidedKnowledge):
        return replace(knowledge, candidate=correction, kept=correction, **more)
    return replace(knowledge, own=_holding(knowledge.own, correction, **more))
