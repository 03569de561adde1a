"""The events that the supervisor does not make: how a run starts, fails, or does not gain."""

from collections.abc import Sequence
from statistics import fmean
from typing import TypeVar

from prsrl_ros.learning.guided.constants import EXPLAINED
from prsrl_ros.learning.guided.rule import GuidedKnowledge
from prsrl_ros.learning.panel.rule import Panelled
from prsrl_ros.learning.policy import Knowledge
from prsrl_ros.learning.rating.credit import FEWEST_RATINGS
from prsrl_ros.learning.rating.rule import RatedKnowledge
from prsrl_ros.learning.supervisor import events
from prsrl_ros.learning.supervisor.events import Event
from prsrl_ros.learning.supervisor.standing import Standing, Supervised, Turn
from prsrl_ros.plants.tally import EpisodeResult
from prsrl_ros.runs.episode_log import Row, count_failures, scored
from prsrl_ros.runs.journal import Entry, latest
from prsrl_ros.settings import Settings

T = TypeVar("T")

PATIENCE = 15  # episodes, before a run is said not to gain
_RECENT = 10  # episodes
_TESTED = 4  # episodes of a test, after which it no longer excuses a run


def standing_of(knowledge: Knowledge | None) -> Standing | None:
    return knowledge.standing if isinstance(knowledge, Supervised) else None


def guided_part(knowledge: object) -> GuidedKnowledge | None:
    """What the guided method knows, inside whatever supervises and watches it."""
    return _part(knowledge, GuidedKnowledge)


def _part(knowledge: object, kind: type[T]) -> T | None:
    while knowledge is not None and not isinstance(knowledge, kind):
        knowledge = getattr(knowledge, "own", None)
    return knowledge


def opening(settings: Settings, knowledge: Knowledge) -> list[Event]:
    """Who drives first, under a supervisor."""
    if not (standing := standing_of(knowledge)):
        return []
    turn = standing.turn(learning=not settings.deploy)
    if turn is Turn.CANDIDATE:
        return [Event(events.TRYING, "the recordings stand in for watching the teacher")]
    if not settings.deploy:
        return [Event(events.WATCHING, "the teacher drives alone, to set the standard")]
    if turn is Turn.DEPLOYED and standing.deployed and standing.deployed.record:
        return [Event(events.DEPLOYED, "the proved policy drives, with the teacher behind it")]
    if standing.trial:
        return [Event(events.TESTING, "the policy that was handed back must prove itself again")]
    return [Event(events.TEACHER_ONLY, "no policy stands proved, so the teacher drives")]


def failure(result: EpisodeResult) -> list[Event]:
    return [Event(events.FAILURE, failure_cause(result.note), result.steps)] * bool(result.failed)


def failure_cause(note: str) -> str:
    return note.removeprefix("failed: ") or "its cause was not recorded"


def is_review_due(episode: int, journal: Sequence[Entry]) -> bool:
    """A run says that it is not gaining at most once for each doubling of its length."""
    if episode < PATIENCE or episode % 5:
        return False
    said = latest(journal, events.NOT_GAINING)
    return said is None or episode >= 2 * said.episode


def obstacle(
    settings: Settings, knowledge: Knowledge | None, rows: Sequence[Row], journal: Sequence[Entry]
) -> str:
    """The likely cause of a learning run's lack of gain, and what to try. Empty if it gains."""
    standing, recent = standing_of(knowledge), rows[-_RECENT:]
    if settings.deploy or settings.method == "teacher" or len(rows) < PATIENCE:
        return ""
    if isinstance(knowledge, Panelled):
        if not knowledge.panel.settled:
            return _kept_from_judging(recent)
        if rows[-1].episode < _settled_in(knowledge, journal) + PATIENCE:
            return ""
    ours = [row.total_reward for row in scored(recent) if row.learner_share]
    theirs = [row.total_reward for row in scored(rows) if row.teacher_share == 1 and not row.failed]
    ahead = bool(ours and theirs and fmean(ours) > fmean(theirs) and not count_failures(recent))
    if standing:
        testing = standing.trial and len(standing.trial.record) < _TESTED
        if (standing.deployed and standing.deployed.record) or (ahead and testing):
            return ""
    elif ahead or (ours and not theirs):
        return ""
    return (
        _halted(standing)
        or _kept_from_ratings(settings, knowledge, recent)
        or _kept_from_judging(recent)
        or _kept_from_driving(recent, journal)
        or _kept_from_learning(guided_part(knowledge))
        or _left_over(settings, ahead)
    )


def _settled_in(knowledge: Panelled, journal: Sequence[Entry]) -> int:
    """The episode in which the choice among teachers ended, and so the method's learning began."""
    if chosen := latest(journal, events.CHOSEN):
        return chosen.episode
    rounds = [episode for episode, event in journal if event.kind == events.UNPROVED]
    return max(rounds[: knowledge.panel.rounds], default=0)


def _halted(standing: Standing | None) -> str:
    if not (standing and standing.halted):
        return ""
    return (
        "the learner failed more often than the teacher, so learning is halted. "
        "Set soft limits or rules, lower sigma or max_correction, and start a new run"
    )


def _kept_from_ratings(
    settings: Settings, knowledge: Knowledge | None, recent: Sequence[Row]
) -> str:
    if settings.rating != "alone":
        return ""
    if len(scored(recent)) <= len(recent) / 2:
        return (
            f"most episodes have fewer than {FEWEST_RATINGS} ratings, or lack data. "
            "See `note` in episodes.csv; rate more often, or lengthen the episodes"
        )
    rated = _part(knowledge, RatedKnowledge)
    if rated and not rated.opinion.slopes.any():
        return (
            "the state does not explain the ratings. Give both good and bad, "
            "check reaction_sec, and add to the state what you are looking at"
        )
    return ""


def _kept_from_judging(recent: Sequence[Row]) -> str:
    half = len(recent) / 2
    if fmean(row.armed_share for row in recent) < 0.5:
        return "the run is mostly not armed. Arm it, and see on `decision` what disarms it"
    if len(scored(recent)) <= half:
        return "most episodes lack data. See `note` in episodes.csv, and run `prsrl check`"
    if count_failures(recent) >= half:
        return "most episodes fail. Check that the teacher alone stays within the limits"
    return ""


def _kept_from_driving(recent: Sequence[Row], journal: Sequence[Entry]) -> str:
    withdrawn = {
        episode
        for episode, event in journal
        if event.kind == events.WITHDRAWN and episode >= recent[0].episode
    }
    if not recent[-1].cases:
        return (
            "the teacher has made too few safe steps to mark a known region. "
            "Lengthen the episodes, or widen the soft limits"
        )
    if len(withdrawn) >= len(recent) / 2:
        return "most candidates are withdrawn. Lower max_step or sigma"
    if max(row.learner_share for row in recent) < 0.5:
        return (
            "the learner drives too little to be judged. See the reasons on `decision`: "
            "widen the soft limits, raise theta, or lower the rate if it is late"
        )
    return ""


def _kept_from_learning(guided: GuidedKnowledge | None) -> str:
    if guided and guided.boost:
        return (
            "the state does not explain the reward, or the teacher switches modes, so only a gain "
            "on the advice is searched. Add to the state all that the reward depends on"
        )
    if not (guided and guided.findings):
        return ""
    if not guided.findings.responds:
        return (
            "the exploration is not seen to move the plant. "
            "Check that the commands reach it, or raise sigma or max_correction"
        )
    if guided.findings.explained < EXPLAINED:
        return (
            f"the state explains only {max(guided.findings.explained, 0):.0%} of the reward. "
            "Add to the state all that the reward depends on"
        )
    return ""


def _left_over(settings: Settings, ahead: bool) -> str:
    if ahead:
        return "the candidates lead, but by too little to rule out chance. Run more episodes"
    if settings.method != "guided":
        return f"{settings.method} does no better than the teacher. Run on, or try method guided"
    return (
        "no correction that was found beats the teacher, which may be near its best. "
        "Add goals or disturbances to the state, or raise roughness or max_correction"
    )
