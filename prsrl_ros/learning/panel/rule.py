"""Between episodes: watch each teacher, test the regions, and then let the method correct them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from prsrl_ros.learning.experience import Array, Episode
from prsrl_ros.learning.panel.regions import Regions, samples
from prsrl_ros.learning.panel.selector import PanelPlan
from prsrl_ros.learning.policy import Judgement
from prsrl_ros.learning.supervisor import events
from prsrl_ros.learning.supervisor.events import Event
from prsrl_ros.learning.supervisor.evidence import evidence
from prsrl_ros.learning.supervisor.guard import Plan, Standard
from prsrl_ros.learning.supervisor.outcome import Comparison, Outcome
from prsrl_ros.learning.supervisor.standing import (
    BEHIND_KEPT,
    BEHIND_TEACHER,
    WATCHED_EPISODES,
    Supervised,
)
from prsrl_ros.learning.supervisor.supervisor import FALSE_PROOF, Supervisor
from prsrl_ros.learning.task import Task

_ROUNDS = 2  # of watching and testing, after which the first teacher stays
_TURNS = 2  # of each teacher in a round
_TRIAL, _LONGEST_TRIAL = 10, 24  # episodes; only a trial at promising odds outlasts the first
_PROMISING = 5.0
_OFFERED = 0.9  # of an episode's steps, in which there must have been a choice


@dataclass(frozen=True, kw_only=True)
class Panel:
    turns: tuple[tuple[Array, ...], ...]  # for each teacher, the samples of its episodes
    regions: Regions  # proved; until then, only the first teacher
    settled: bool = False
    rounds: int = 0  # that proved nothing
    barred: tuple[int, ...] = ()  # teachers that failed where the first never had
    first: tuple[Outcome, ...] = ()  # the first teacher's episodes
    tested: Regions | None = None
    trial: tuple[Outcome, ...] = ()
    flown: tuple[Episode, ...] = ()  # the trial's latest, which are the method's first watching

    @property
    def chooses(self) -> bool:
        """Whether another teacher than the first has proved better anywhere."""
        return bool(self.regions.teachers.any())

    @property
    def standards(self) -> tuple[Standard, Standard]:
        """A wide one that excuses no setback, as a wild controller makes its own; and the usual."""
        wide, usual = (Standard.of("", self.first, *x) for x in (BEHIND_KEPT, BEHIND_TEACHER))
        return replace(wide, recovery=0.0), usual

    @property
    def eligible(self) -> list[int]:
        return [teacher for teacher in range(len(self.turns)) if teacher not in self.barred]

    @property
    def watched(self) -> int | None:
        """The teacher that is to drive alone next, if any."""
        if self.tested:
            return 0 if len(self.first) <= len(self.trial) else None
        due = _TURNS * (self.rounds + 1)
        return next((teacher for teacher in self.eligible if len(self.turns[teacher]) < due), None)


@dataclass(frozen=True)
class Panelled(Supervised):
    """To the method and its supervisor, the teachers in their regions are one teacher."""

    panel: Panel

    @cached_property
    def policy(self) -> PanelPlan:
        panel = self.panel
        if panel.settled:
            return self._as_chosen(Supervised(self.own, self.standing).policy)
        alone = Plan((), self.own.best)
        if panel.watched is None and panel.tested:
            return _with_regions(alone, panel.tested, panel.standards)
        regions = Regions.only(panel.watched or 0, panel.regions.low.shape[1])
        return _with_regions(alone, regions, panel.standards[:1] if panel.watched else ())

    @cached_property
    def best(self) -> PanelPlan:
        return self._as_chosen(Supervised(self.own, self.standing).best)

    def _as_chosen(self, plan: Plan) -> PanelPlan:
        """Even a proved choice is withdrawn when it falls behind the first teacher."""
        panel = self.panel
        return _with_regions(plan, panel.regions, panel.standards if panel.chooses else ())


def _with_regions(plan: Plan, regions: Regions, standards: tuple[Standard, ...]) -> PanelPlan:
    return PanelPlan(**vars(plan), regions=regions, standards=standards)


class Chooser:
    """An improver around the supervisor. Unless it is `learning`, the regions stay as they are."""

    def __init__(self, supervisor: Supervisor, task: Task, *, learning: bool) -> None:
        self.supervisor = supervisor
        self._task = task
        self._learning = learning

    def initial(self) -> Panelled:
        return self.around(self.supervisor.initial(), None)

    def around(self, knowledge: Supervised, panel: Panel | None) -> Panelled:
        task = self._task
        panel = panel or Panel(
            turns=((),) * task.teachers, regions=Regions.only(0, task.state_size)
        )
        return Panelled(knowledge.own, knowledge.standing, panel)

    def absorb(
        self, knowledge: Panelled, recorded: Sequence[Episode], rng: np.random.Generator
    ) -> Panelled:
        return self.around(self.supervisor.absorb(knowledge, recorded, rng), knowledge.panel)

    def update(
        self,
        knowledge: Panelled,
        episode: Episode,
        rng: np.random.Generator,
        judgement: Judgement = Judgement.KEPT,
    ) -> Panelled:
        panel = knowledge.panel
        # While a run is not armed, the first teacher has the robot, and there is no choice.
        offered = episode.teachers is not None and (episode.teachers >= 0).mean() >= _OFFERED
        if panel.settled or not self._learning:
            if panel.chooses and not (offered or episode.failed):
                return knowledge
            return self.around(self.supervisor.update(knowledge, episode, rng), panel)

        outcome = self.supervisor.outcome(episode) if episode.valid.any() else None
        if outcome is None or not (offered or panel.watched == 0):
            return knowledge
        if panel.watched is None:
            panel, news = self._tested(panel, episode, outcome)
        else:
            panel, news = self._watched(panel, panel.watched, episode, outcome)
        inner: Supervised = knowledge
        if panel.settled:
            for flown in panel.flown:
                inner = self.supervisor.update(inner, flown, rng)
            panel = replace(panel, turns=((),) * len(panel.turns), tested=None, flown=())
        return Panelled(inner.own, replace(inner.standing, events=tuple(news)), panel)

    def _watched(
        self, panel: Panel, teacher: int, episode: Episode, outcome: Outcome
    ) -> tuple[Panel, list[Event]]:
        turns, news = list(panel.turns), []
        turns[teacher] += (samples(episode),)
        panel = replace(panel, turns=tuple(turns), first=panel.first + (outcome,) * (not teacher))
        if teacher and outcome.failed and not any(each.failed for each in panel.first):
            panel = replace(panel, barred=(*panel.barred, teacher))
            news.append(Event(events.DROPPED, f"teacher {teacher + 1} failed, so is not chosen"))
        if panel.tested:
            return panel, news
        if panel.watched is not None:
            turn = Event(events.WATCHING, f"teacher {panel.watched + 1} drives alone")
            return panel, news + [turn] * (panel.watched != teacher)

        halves = [np.vstack([rows for own in turns for rows in own[i::2]]) for i in (0, 1)]
        regions = Regions.of(halves, panel.eligible)
        if not regions.teachers.any():
            return self._unproved(panel, news, "no other teacher did better anywhere")
        news.append(Event(events.TESTING, regions.text(self._task.state_names)))
        return replace(panel, tested=regions, trial=(), flown=()), news

    def _tested(
        self, panel: Panel, episode: Episode, outcome: Outcome
    ) -> tuple[Panel, list[Event]]:
        assert panel.tested
        if outcome.failed or episode.withdrawals:
            return self._unproved(panel, [], "the choice of teachers failed or was withdrawn")
        flown = (*panel.flown, episode)[-WATCHED_EPISODES:]
        trial = (*panel.trial, outcome)
        comparison = Comparison(trial, panel.first)
        odds = evidence(comparison) if len(trial) > 1 else 1.0
        if odds >= _ROUNDS / FALSE_PROOF:
            ours, theirs = (returns.mean() for returns in comparison.fair_returns)
            reason = (
                f"{panel.tested.text(self._task.state_names)}: {ours:.4g} over {len(trial)} "
                f"episodes against {theirs:.4g} for the first alone, at odds of {odds:.3g} to 1"
            )
            panel = replace(panel, regions=panel.tested, settled=True, trial=trial, flown=flown)
            return panel, [Event(events.CHOSEN, reason)]
        patience = _LONGEST_TRIAL if odds >= _PROMISING else _TRIAL
        if len(trial) >= patience or (len(trial) > 2 and comparison.lead[0] <= 0):
            return self._unproved(panel, [], "the lead of the choice of teachers may be chance")
        return replace(panel, trial=trial, flown=flown), []

    def _unproved(self, panel: Panel, news: list[Event], reason: str) -> tuple[Panel, list[Event]]:
        over = panel.rounds + 1 >= _ROUNDS or len(panel.eligible) == 1
        panel = replace(panel, rounds=panel.rounds + 1, settled=over, tested=None, flown=())
        then = "the first teacher stays" if over else "each teacher is watched again"
        return panel, [*news, Event(events.UNPROVED, f"{reason}, so {then}")]
