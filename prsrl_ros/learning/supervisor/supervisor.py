"""The supervisor between episodes: watch, try, keep or drop, test, deploy, hand back."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import Any

import numpy as np

from prsrl_ros.learning.criteria import Criterion, Outcomes
from prsrl_ros.learning.experience import Array, Episode, Source
from prsrl_ros.learning.policy import Improver, Judgement
from prsrl_ros.learning.supervisor import events
from prsrl_ros.learning.supervisor.balance import Balance, samples
from prsrl_ros.learning.supervisor.events import Event
from prsrl_ros.learning.supervisor.evidence import evidence
from prsrl_ros.learning.supervisor.outcome import Comparison, Outcome
from prsrl_ros.learning.supervisor.standing import (
    LONGEST_RECORD,
    WATCHED_EPISODES,
    Standing,
    Supervised,
    Tested,
    Turn,
)

FALSE_PROOF = 0.01  # the most that the chance of ever proving a useless policy may be
DROP = 2.5  # standard deviations of the score
LEAST_DROP = 0.15  # of the cost
TRIES_BETWEEN_TRIALS = 3
FADING = 0.1  # of a teacher's episode, in which a rate limit may leave the last correction
_SHORTEST_TRIAL = 2  # episodes
_TRIAL_LENGTHS = 2, 3, 4, 6, 8, 12, 16, 24, 32, 48
_TRIAL_SHARE = 1.5  # episodes for each try since the last trial
_KEPT_EPISODES = 6
_FIRST_MOTIONS, _LATEST_MOTIONS = 8, 40  # episodes
_DROVE = 0.5  # of the steps
_WINNING = 0.65  # of the pairs of episodes
_PATIENCE = 3  # drops in a row
_NEAR_TEACHER = 1.0  # a deployed policy whose score leads by less may be no better
_ONE_EPISODE = 0.55  # the most doubt that one episode can raise, where 1 hands back
_DOUBT = 6.0  # a log likelihood ratio


class Supervisor:
    """An improver around another. It decides whose turn it is, and what may be deployed.

    `fewest` episodes are needed to rank by the criterion. `steps` is an episode's length, if
    records may cover only a part of it. Unless it is `learning`, the method learns nothing.
    """

    def __init__(
        self,
        improver: Improver[Any],
        criterion: Criterion,
        *,
        fewest: int = 1,
        steps: int | None = None,
        learning: bool = True,
    ) -> None:
        self.improver = improver
        self._criterion = criterion
        self._shortest = max(fewest, _SHORTEST_TRIAL)
        self._steps = steps
        self._learning = learning

    def initial(self) -> Supervised:
        return Supervised(self.improver.initial(), Standing())

    def resumed(self, saved: Supervised) -> Supervised:
        """A deployment leaves a learning run's unfinished trial alone."""
        trial = saved.standing.trial
        if self._learning or not (trial and trial.explores_first):
            return saved
        return Supervised(saved.own, replace(saved.standing, trial=None))

    def absorb(
        self, knowledge: Supervised, recorded: Sequence[Episode], rng: np.random.Generator
    ) -> Supervised:
        """Recordings can stand in for the watching. They prove nothing."""
        own = self.improver.absorb(knowledge.own, recorded, rng)
        alone = [e for e in recorded if e.valid.any() and not e.by(Source.LEARNER).any()]
        hearsay = tuple(map(Outcome.of, alone[-LONGEST_RECORD:])) if len(own.policy) else ()
        return Supervised(own, replace(knowledge.standing, hearsay=hearsay))

    def update(
        self,
        knowledge: Supervised,
        episode: Episode,
        rng: np.random.Generator,
        judgement: Judgement = Judgement.KEPT,
    ) -> Supervised:
        if not episode.valid.any():
            return knowledge
        own, standing = knowledge.own, replace(knowledge.standing, events=())
        turn, outcome = standing.turn(learning=self._learning), self.outcome(episode)
        trial = standing.trial if turn is Turn.TRIAL else None
        tried = turn is Turn.CANDIDATE or (trial and trial.explores_first and not trial.record)
        standing, judgement = _with_motion(standing, episode), Judgement.OTHER

        if episode.by(Source.LEARNER).mean() <= (FADING if turn is Turn.TEACHER else 0):
            standing = _watched(standing, outcome)
            if self._learning and turn is Turn.CANDIDATE:
                judgement = Judgement.UNCLEAR
        else:
            if tried:
                standing, judgement = _judged(standing, outcome, episode.withdrawals)
            if trial and standing.trial:
                lost = episode.withdrawals or judgement is Judgement.DROPPED
                standing = self._tested(standing, trial, outcome, bool(lost))
            elif turn is Turn.DEPLOYED and outcome:
                standing = _doubted(standing, outcome)
            if self._learning and outcome:
                standing, judgement = _charged(standing, outcome, judgement)

        if self._learning:
            own = self.improver.update(own, episode, rng, judgement)
            if judgement is Judgement.KEPT and not standing.trial and self._is_time(standing):
                standing = standing.told(events.TESTING, "the next candidate is frozen for a test")
                trial = Tested(own.policy, explores_first=True)
                standing = replace(standing, trial=trial, tries=0, trials=standing.trials + 1)
        return Supervised(own, standing)

    def outcome(self, episode: Episode) -> Outcome | None:
        """None if others drove too much, or too little was seen to tell."""
        ours = (episode.by(Source.TEACHER) | episode.by(Source.LEARNER)).sum()
        others = np.isin(episode.sources, (Source.HUMAN, Source.FALLBACK)).sum()
        tells = others <= ours / 10 and ours >= (self._steps or 0) / 4
        return Outcome.of(episode, self._steps) if tells or episode.failed else None

    def _is_time(self, standing: Standing) -> bool:
        """Whether a test would probably succeed, and soon beside the tries before it."""
        kept = [outcome for outcome in standing.kept if outcome.share >= _DROVE]
        teacher = standing.teacher
        if standing.tries < TRIES_BETWEEN_TRIALS or min(len(kept), len(teacher)) < 2:
            return False
        for record in (kept, kept[-2:]) if len(kept) > 2 else (kept,):
            length = _episodes_needed(record, teacher, _threshold(standing.trials + 1))
            noisy = 1 if record is kept else _SHORTEST_TRIAL / length  # two say little of a spread
            cost = length + max(length - len(standing.teacher), 0)
            if cost <= _TRIAL_SHARE * standing.tries * noisy:
                return True
        return False

    def _tested(
        self, standing: Standing, trial: Tested, outcome: Outcome | None, lost: bool
    ) -> Standing:
        """Add an episode to the trial, which ends with a proof or once there is no hope of one."""
        if lost or (outcome and outcome.failed):
            return _unproved(standing, "it failed, was withdrawn, or fell behind")
        if outcome is None:
            return standing
        trial = replace(trial, record=(*trial.record, outcome))
        standing, count = replace(standing, trial=trial), len(trial.record)
        if count < self._shortest:
            return standing
        if np.mean([outcome.share for outcome in trial.record]) < _DROVE:
            return _unproved(standing, "the gate let it drive too little")

        comparison, needed = Comparison(trial.record, standing.teacher), _threshold(standing.trials)
        ours, theirs = comparison.fair_returns
        odds = evidence(comparison)
        if odds >= needed and self._score(ours, trial.record) > self._score(
            theirs, standing.teacher
        ):
            figures = f"{ours.mean():.4g} over {count} episodes against {theirs.mean():.4g}"
            return _proved(
                standing, trial, f"{figures} for the teacher, at odds of {odds:.3g} to 1"
            )
        lead, error = comparison.lead
        hopeful = lead > error * (count - 3) / 4 or comparison.wins > _WINNING * count
        hopeful &= count < (len(standing.teacher) if standing.deployed else _TRIAL_LENGTHS[-1])
        return standing if hopeful else _unproved(standing, "its lead may be chance")

    def _score(self, returns: Array, record: Sequence[Outcome]) -> float:
        return self._criterion(Outcomes(returns[None], np.array([[o.failed for o in record]])))


def _threshold(trials: int) -> float:
    """The odds that the n-th trial since a proof needs. Their inverses add up to FALSE_PROOF."""
    return trials * (trials + 1) / FALSE_PROOF


def _episodes_needed(ours: Sequence[Outcome], theirs: Sequence[Outcome], odds: float) -> float:
    """How long a trial would be if episodes went on as these did."""
    if Comparison(ours, theirs).lead[0] > 0:
        for length in _TRIAL_LENGTHS:
            future = [*islice(cycle(ours[::-1]), length)]
            baseline = [*islice(cycle(theirs), max(length, len(theirs)))]
            if evidence(Comparison(future, baseline)) >= odds:
                return length
    return np.inf


def _watched(standing: Standing, outcome: Outcome | None) -> Standing:
    if outcome is None:
        return standing
    halted, debt = standing.halted, max(standing.debt - outcome.failed, 0.0)
    standing = replace(standing, teacher=(*standing.teacher, outcome)[-LONGEST_RECORD:], debt=debt)
    if halted:
        reason = "the teacher fails too"
        return standing if standing.halted else standing.told(events.TRYING, reason)
    if len(standing.teacher) == WATCHED_EPISODES and not standing.trial and not standing.deployed:
        return standing.told(events.TRYING, "the teacher has been watched for long enough")
    return standing


def _charged(
    standing: Standing, outcome: Outcome, judgement: Judgement
) -> tuple[Standing, Judgement]:
    """Count a failure against the learner, as far as the teacher would not have had it.

    If the teacher has never failed, the policy that was kept is not trusted either.
    """
    failures = [each.failed for each in standing.teacher + standing.hearsay]
    debt = max(standing.debt + outcome.failed - sum(failures) / max(len(failures), 1), 0.0)
    standing = replace(standing, debt=debt)
    if outcome.failed and not any(failures) and judgement is not Judgement.ABANDONED:
        standing = _restarted(standing, "the learner failed, which the teacher never has")
        judgement = Judgement.ABANDONED
    if standing.halted:
        reason = "the learner has failed more often than the teacher, who drives until it fails too"
        standing = standing.told(events.HALTED, reason)
    return standing, judgement


def _restarted(standing: Standing, reason: str) -> Standing:
    """Watch the teacher anew, and for longer. What has been proved on this plant stays."""
    return Standing(
        hearsay=standing.teacher or standing.hearsay,
        deployed=None if standing.stale else standing.deployed,
        tries=WATCHED_EPISODES,
        trials=standing.trials,
        restarts=standing.restarts + 1,
        debt=standing.debt,
        events=(*standing.events, Event(events.WATCHING, reason)),
    )


def _judged(
    standing: Standing, outcome: Outcome | None, withdrawals: int
) -> tuple[Standing, Judgement]:
    """Keep a candidate that drove and kept up with the one before it."""
    if outcome is None:
        return standing, Judgement.UNCLEAR
    tried = (*standing.tried, outcome)[-_KEPT_EPISODES:]
    standing = replace(standing, tried=tried, tries=standing.tries + 1)
    if _trails(tried, standing.teacher):
        # The learner has gone astray, or else the teacher's record is of another plant.
        return _restarted(standing, "the candidates trail the teacher"), Judgement.ABANDONED
    if outcome.failed or _fell_behind(standing, outcome):
        standing = replace(standing, drops=standing.drops + 1)
        reason = "it failed" if outcome.failed else "it did clearly worse than the one before"
        standing = standing.told(events.DROPPED, reason)
        if standing.drops >= _PATIENCE and not outcome.failed:
            standing = replace(
                standing, kept=(outcome,), drops=0
            )  # the standard may be out of date
        return standing, Judgement.DROPPED
    if withdrawals or outcome.share < _DROVE:
        return standing, Judgement.UNCLEAR

    kept = (*standing.kept, outcome)[-_KEPT_EPISODES:]
    standing = standing.told(events.KEPT, "it kept up with the one before")
    return replace(standing, kept=kept, drops=0), Judgement.KEPT


def _trails(tried: Sequence[Outcome], teacher: Sequence[Outcome]) -> bool:
    """Whether most of the latest tries were clearly worse than the teacher's usual episode."""
    if len(tried) < _KEPT_EPISODES or len(teacher) < 2:
        return False
    comparison = Comparison(tried, teacher)
    ours, theirs = np.split(comparison.fair_scores, [len(tried)])
    error = _spread(ours, theirs) * np.sqrt(1 / len(ours) + 1 / len(theirs))
    behind = np.median(theirs) - np.median(ours)
    ours, theirs = np.split(comparison.scores, [len(tried)])
    return bool(behind > max(DROP * error, LEAST_DROP) and np.median(ours) < np.median(theirs))


def _fell_behind(standing: Standing, outcome: Outcome) -> bool:
    before = standing.kept or (() if standing.stale else standing.teacher)
    if not before:
        return False
    teacher = standing.teacher if standing.kept else ()
    scores = Comparison([outcome, *before], teacher or before).fair_scores
    recent, others = scores[1 : 1 + len(before)], scores[1 + len(before) :]
    spread = _spread(recent, others) if teacher else _spread(recent)
    caught = outcome.share < min(each.share for each in before[-2:])  # by the gate
    allowed = LEAST_DROP if caught else max(DROP * spread, LEAST_DROP)
    return bool(scores[0] < recent[-2:].mean() - allowed)


def _spread(*series: Array) -> float:
    """A standard deviation that neither outliers nor progress swell; more, if scores are few."""
    changes = np.abs(np.concatenate([np.diff(scores) for scores in series]))
    return float(np.median(changes) * (1 + 2 / len(changes))) if len(changes) else np.inf


def _proved(standing: Standing, trial: Tested, grounds: str) -> Standing:
    """A proved policy is deployed, unless the one that is has done better."""
    standing = replace(standing, trial=None, trials=0, restarts=0)
    if standing.deployed and standing.deployed.record and not standing.stale:
        lead, error = Comparison(trial.record, standing.deployed.record).lead
        if lead < -error:
            return standing.told(events.UNPROVED, "it beats the teacher, but not the deployed one")
    standing = replace(standing, deployed=trial, doubt=0.0, stale=False)
    return standing.told(events.PROVED, grounds)


def _unproved(standing: Standing, reason: str) -> Standing:
    return replace(standing, trial=None).told(events.UNPROVED, reason)


def _doubted(standing: Standing, outcome: Outcome) -> Standing:
    """Hand back once the deployed policy's episodes look more like the teacher's than its own.

    It may then be tested again, against new episodes of the teacher's.
    """
    deployed, teacher = standing.deployed, standing.teacher or standing.hearsay
    if not (deployed and deployed.record and teacher):
        return standing
    if outcome.failed and not any(each.failed for each in teacher):
        standing = standing.told(events.HANDED_BACK, "it failed, which the teacher never has")
        return replace(standing, deployed=None)
    comparison = Comparison([outcome, *deployed.record], teacher)
    (score, *own), theirs = np.split(comparison.fair_scores, [1 + len(deployed.record)])
    margin = float(np.clip((np.mean(own) - theirs.mean()) / 2, 1e-3, _NEAR_TEACHER))
    variance = (len(own) * np.var(own) + len(theirs) * theirs.var()) / (len(own) + len(theirs))
    enough = max(_DOUBT * variance / (2 * margin), 1.5 * margin)
    doubt = max(standing.doubt + min((theirs.mean() + margin - score) / enough, _ONE_EPISODE), 0.0)
    if doubt < 1:
        record = deployed.record if doubt else (*deployed.record, outcome)[:LONGEST_RECORD]
        return replace(standing, doubt=doubt, deployed=replace(deployed, record=record))
    standing = standing.told(
        events.HANDED_BACK, "it no longer does clearly better than the teacher"
    )
    retrial = Tested(deployed.policy)
    return replace(standing, deployed=None, trial=retrial, trials=1, teacher=(), hearsay=teacher)


def _with_motion(standing: Standing, episode: Episode) -> Standing:
    """Learn the plant's balance, afresh if it has changed. Then earlier returns set no standard."""
    if episode.changed:
        return replace(standing, motion=(), balance=None, kept=(), tried=(), stale=True)
    if episode.failed or episode.withdrawals:
        return standing
    first, later = standing.motion[:_FIRST_MOTIONS], standing.motion[_FIRST_MOTIONS:]
    motion = (*first, *later[-_LATEST_MOTIONS:], samples(episode))
    return replace(
        standing, motion=motion, balance=Balance.of(motion, episode.actions.shape[1], len(episode))
    )
