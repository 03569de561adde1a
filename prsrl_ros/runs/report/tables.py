"""The report's figures and settings, in words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from prsrl_ros.runs.report.plot import number
from prsrl_ros.runs.report.run import Run
from prsrl_ros.runs.report.verdict import CHOICE, PROVED, Verdict
from prsrl_ros.runs.summary import comparison, count
from prsrl_ros.settings import DECLARED, GROUPS
from prsrl_ros.settings.files import plain
from prsrl_ros.settings.schema import as_text


class Figure(NamedTuple):
    label: str
    value: str
    note: str
    style: str = ""


def _result(run: Run, verdict: Verdict) -> Figure:
    """Under a supervisor a run is worth what it deploys, and not what it last tried."""
    if run.standing and not run.settings.deploy:
        if verdict.deploys != PROVED:
            who = "the chosen teachers drive" if verdict.deploys == CHOICE else "the teacher drives"
            return Figure("Deployed policy", "none", who)
        note = f"mean return in {count(verdict.policy.episodes, 'test episode')}"
        return Figure("Deployed policy", number(verdict.policy.mean), note, "learner")
    last = len(run.last_rows)
    result = f"mean of the learner's last {last}" if last else "the learner has not acted"
    if last and run.last_return is None:
        result = f"not all of the last {last} survived"
    elif run.settings.alternate and (gain := comparison(run.rows).get("gain")):
        result = f"gain {gain}"
    ours, theirs = run.last_return, verdict.teacher.mean
    ahead = ours is not None and theirs is not None and ours > theirs
    return Figure("Return", number(ours), result, "learner" * ahead)


def headline(run: Run, verdict: Verdict) -> list[Figure]:
    teachers = verdict.teacher.episodes
    alone = f"mean of {count(teachers, 'episode')}" if teachers else "it drove no whole episode"
    if teachers and run.settings.deploy and not run.teacher_rows:
        alone += " in training"
    episodes = count(len(run.rows), "episode")
    return [
        _result(run, verdict),
        Figure("The teacher alone", number(verdict.teacher.mean), alone, "teacher"),
        Figure("Failures", f"{run.failures:,}", f"in {episodes}", "failure" * bool(run.failures)),
        Figure("Teacher's share", percent(run.last_share), "of the steps, at the end"),
        Figure(
            "Plant time", duration(run.plant_sec), count(sum(r.steps for r in run.rows), "step")
        ),
    ]


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def duration(seconds: float) -> str:
    size, unit = (3600, "h") if seconds >= 7200 else (60, "min") if seconds >= 120 else (1, "s")
    return f"{number(seconds / size, 3)} {unit}"


def settings(run: Run) -> dict[str, dict[str, str]]:
    """For each group, the settings that have a value. Other plants' are left out."""
    hidden = {"out"} | ({"wind"} if run.settings.plant != "helicopter" else set())
    if run.settings.plant == "gym" and not run.settings.env:  # the user's own loop
        hidden |= {"plant", "teacher"}
    groups = {
        title: {
            name: text
            for declared in declarations
            if not declared.rules.argument_only and declared.name not in hidden
            for name, text in _flat(declared.name, plain(getattr(run.settings, declared.name)))
            if text
        }
        for title, declarations in GROUPS.items()
    }
    return {title: values for title, values in groups.items() if values}


def is_default(run: Run, name: str) -> bool:
    """Whether a setting has the value that it is declared with."""
    return name in DECLARED and getattr(run.settings, name) == DECLARED[name].default


def differences(runs: Sequence[Run], but: str = "") -> list[str]:
    """For each run, the settings in which the runs differ."""
    each = [{k: v for group in settings(run).values() for k, v in group.items()} for run in runs]
    names = dict.fromkeys(name for values in each for name in values if name != but)
    differing = [name for name in names if len({values.get(name) for values in each}) > 1]
    return [" ".join(f"{n}:={values[n]}" for n in differing if n in values) for values in each]


def _flat(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for key, child in value.items():
            yield from _flat(f"{name}.{key}", child)
    elif isinstance(value, list) and all(isinstance(word, str) for word in value):
        yield name, ",".join(value)
    else:
        yield name, str(value).lower() if isinstance(value, bool) else as_text(name, value)
