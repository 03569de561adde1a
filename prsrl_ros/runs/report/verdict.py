"""What deploying a run would do, and on what evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from prsrl_ros.learning.supervisor import events
from prsrl_ros.learning.supervisor.outcome import Outcome
from prsrl_ros.learning.supervisor.standing import Standing
from prsrl_ros.runs.diagnosis import PATIENCE, obstacle
from prsrl_ros.runs.episode_log import count_failures, scored
from prsrl_ros.runs.journal import latest
from prsrl_ros.runs.report.run import Run, mean
from prsrl_ros.runs.summary import count, rounded

PROVED, UNTESTED, TEACHER, UNKNOWN = "proved policy", "untested policy", "teacher", "unknown"
CHOICE = "choice of teachers"
_HEADLINES = {
    CHOICE: "A deployment runs each teacher where it is best, with no learned correction.",
    PROVED: "A deployment runs a learned policy that has proved better than the teacher.",
    UNTESTED: "A deployment runs a learned policy that no supervisor has tested.",
    TEACHER: "A deployment runs only the teacher.",
    UNKNOWN: "A bag holds no policy. The run's folder says what would be deployed.",
}


class Returns(NamedTuple):
    mean: float | None
    episodes: int

    @classmethod
    def of(cls, totals: Sequence[float]) -> "Returns":
        return cls(mean(list(totals)), len(totals))

    def __str__(self) -> str:
        return f"{rounded(self.mean or 0.0, 4)} over {count(self.episodes, 'episode')}"


_NONE = Returns(None, 0)


@dataclass(frozen=True)
class Verdict:
    deploys: str
    policy: Returns
    teacher: Returns
    grounds: list[str]
    cautions: list[str]

    @property
    def headline(self) -> str:
        return _HEADLINES[self.deploys]

    @property
    def sentences(self) -> list[str]:
        return [self.headline, *self.grounds, *self.cautions]


def verdict_on(run: Run) -> Verdict:
    teacher = _teacher(run)
    if run.knowledge is None:
        deploys, policy, grounds = UNKNOWN, _NONE, list[str]()
    elif run.standing:
        deploys, policy, grounds = _supervised(run, run.standing, teacher)
    else:
        deploys, policy, grounds = _unsupervised(run, teacher)
    if run.knowledge and (choice := latest(run.journal, events.CHOSEN)):
        deploys = CHOICE if deploys == TEACHER else deploys
        chosen = f"The teachers were chosen in episode {choice.episode}: {choice.event.reason}."
        grounds = [f'{chosen} "The teacher" now means that choice.', *grounds]
    if run.settings.rules:
        grounds.append(f"These rules bind the learner: {', '.join(run.settings.rules)}.")
    return Verdict(deploys, policy, teacher, grounds, _cautions(run, deploys))


def _teacher(run: Run) -> Returns:
    """The supervisor's standard if there is one, which a deployment has from its training."""
    if run.standing and (record := _totals(run.standing.teacher or run.standing.hearsay)):
        return Returns.of(record)
    rows = run.teacher_rows or (run.training.teacher_rows if run.training else [])
    return Returns.of([row.total_reward for row in rows])


def _totals(record: Sequence[Outcome]) -> list[float]:
    return [outcome.total for outcome in record if not outcome.failed]


def _supervised(run: Run, standing: Standing, teacher: Returns) -> tuple[str, Returns, list[str]]:
    if standing.deployed and standing.deployed.record:
        policy = Returns.of(_totals(standing.deployed.record))
        grounds = [f"Its mean return is {policy}{_against(teacher)}."]
        if proof := latest(run.journal, events.PROVED):
            grounds.append(
                f"It was proved in episode {proof.episode}, allowing for luck: "
                f"{proof.event.reason}."
            )
        return PROVED, policy, grounds
    last = latest(run.journal, events.HANDED_BACK) or latest(run.journal, events.UNPROVED)
    if last and last.event.kind == events.HANDED_BACK:
        grounds = [f"Its policy was handed back in episode {last.episode}: {last.event.reason}."]
    elif latest(run.journal, events.PROVED):
        grounds = ["The policy that it once proved was given up after the plant changed."]
    elif last:
        grounds = [f"The last test ended unproved in episode {last.episode}: {last.event.reason}."]
    else:
        grounds = ["No policy has passed a test against the teacher."]
    if standing.trial and not standing.trial.explores_first:
        grounds.append("A deployment goes on testing that policy, in turns with the teacher.")
    elif standing.trial or (len(run.rows) < PATIENCE and not run.settings.deploy):
        grounds.append("It is too early to tell: resume the run with more episodes.")
    return TEACHER, _NONE, grounds


def _unsupervised(run: Run, teacher: Returns) -> tuple[str, Returns, list[str]]:
    if run.settings.method == "teacher":
        return TEACHER, _NONE, ["The method teacher learns nothing."]
    if not (run.last_rows or (run.knowledge and len(run.knowledge.best))):
        return TEACHER, _NONE, ["Nothing has been learned yet."]
    if failed := count_failures(run.last_rows):
        return UNTESTED, _NONE, [f"The learner failed in {failed} of its last episodes."]
    policy = Returns.of([row.total_reward for row in scored(run.last_rows)])
    noise = "" if run.settings.deploy else ", with exploration,"
    grounds = [f"The learner's latest mean return{noise} is {policy}{_against(teacher)}."]
    return UNTESTED, policy, grounds if policy.episodes else ["It has driven no whole episode."]


def _against(teacher: Returns) -> str:
    return f", against the teacher's {teacher}" if teacher.episodes else ""


def _cautions(run: Run, deploys: str) -> list[str]:
    cautions = []
    if change := latest(run.journal, events.PLANT_CHANGED):
        stale = deploys == PROVED and run.standing and run.standing.stale
        cautions.append(
            f"The plant changed in episode {change.episode}: {change.event.reason}."
            + (" The proof is from before that." if stale else "")
        )
    for kind, noun in ((events.WITHDRAWN, "withdrawal"), (events.FAILURE, "failure")):
        if found := [entry for entry in run.journal if entry.event.kind == kind]:
            episode, event = found[-1]
            cautions.append(
                f"{count(len(found), noun)}, the last in episode {episode} at step {event.step}: "
                f"{event.reason}."
            )
    if run.knowledge and (cause := obstacle(run.settings, run.knowledge, run.rows, run.journal)):
        cautions.append(f"The run is not gaining: {cause}.")
    return cautions
