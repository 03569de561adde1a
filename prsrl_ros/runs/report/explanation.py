"""All that `prsrl explain` and the head of the report say of a run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from prsrl_ros.learning.guided.correction import GuidedPolicy
from prsrl_ros.runs.diagnosis import guided_part
from prsrl_ros.runs.report import gains, tracking
from prsrl_ros.runs.report.run import Run
from prsrl_ros.runs.report.verdict import PROVED, Verdict, verdict_on
from prsrl_ros.runs.summary import rounded
from prsrl_ros.runs.traces import Trace

_MEANINGS = {
    "delay_sec": "from a command to its effect",
    "history": "earlier steps that the correction sees",
    "horizon": "steps over which a change is judged",
    "reward_explained": "of the reward's variance, by the state",
    "theta": "the radius of the known region",
    "sigma": "the exploration, in half ranges of an action",
}


class Table(NamedTuple):
    title: str
    note: str
    rows: list[list[str]]  # the first is the heading


@dataclass(frozen=True)
class Explanation:
    verdict: Verdict
    compared: str  # whose episodes the errors and the roughness are of
    errors: list[tracking.Error]
    roughness: list[tracking.Roughness]
    found: dict[str, float]
    correction: list[gains.Law]

    @classmethod
    def of(cls, run: Run) -> "Explanation":
        verdict = verdict_on(run)
        teacher, policy = run.compared
        theirs = "the teacher in training" if run.teacher_is_borrowed else "the teacher"
        frozen = verdict.deploys == PROVED and run.shows_proved_policy
        ours = "the deployed policy" if frozen or run.settings.deploy else "the learner exploring"
        compared = "; ".join(filter(None, (_flown(theirs, teacher), _flown(ours, policy))))
        errors, roughness = tracking.errors(run), tracking.roughness(run)
        return cls(verdict, compared, errors, roughness, _found(run), gains.laws(run))

    def tables(self) -> list[Table]:
        """The errors, the roughness and what was found: those of which anything is known."""
        errors = [
            [
                label(e.name + (f" − {e.target:g}" if e.target else ""), e.unit),
                *_cells(*e.rms, *e.peak),
            ]
            for e in self.errors
        ]
        changes = [[label(r.name, r.unit), *_cells(*r.rms_change)] for r in self.roughness]
        found = [[f"{name}: {_MEANINGS[name]}", *_cells(x)] for name, x in self.found.items()]
        heading = ["", "RMS: teacher", "policy", "peak: teacher", "policy"]
        change = "The RMS change of a command in one step."
        tables = [
            Table("Errors", f"Of {self.compared}.", [heading, *errors]),
            Table("Roughness", change, [["", "teacher", "policy"], *changes]),
            Table("What was found", "For the settings left on auto.", [["", "value"], *found]),
        ]
        return [table for table in tables if table.rows[1:]]

    def formulas(self) -> Iterator[tuple[str, list[str]]]:
        """For each action, a sentence and the terms of its correction."""
        for law in self.correction:
            terms = [f"{_signed(t.gain)} × {label(t.name, t.unit)}  [{t.kind}]" for t in law.terms]
            size = f"{label(law.action, law.unit)}: RMS {law.rms:.3g}"
            yield (
                f"{size}; these terms explain {law.explained:.0%} of its variance",
                [*terms, f"{_signed(law.offset)}  [offset]"],
            )

    def plain(self) -> dict[str, Any]:
        """For JSON."""
        parts = {name: value for name, value in vars(self).items() if name != "verdict"}
        return _plain(vars(self.verdict) | {"headline": self.verdict.headline} | parts)

    def __str__(self) -> str:
        blocks = ["\n".join(self.verdict.sentences)]
        blocks += [f"{t.title}. {t.note}\n{_aligned(t.rows)}" for t in self.tables()]
        if self.correction:
            laws = ("\n    ".join([f"  {head}", *terms]) for head, terms in self.formulas())
            blocks.append("\n".join(["What the policy adds to the advice.", *laws]))
        return "\n\n".join(blocks)


def label(name: str, unit: str) -> str:
    return name if unit in ("", "1") else f"{name} ({unit})"


def _flown(who: str, traces: Sequence[Trace]) -> str:
    numbers = ", ".join(str(trace.episode) for trace in traces)
    return numbers and f"{who} (episode{'s' * (len(traces) > 1)} {numbers})"


def _found(run: Run) -> dict[str, float]:
    """What the method derived, and not what the user set."""
    found: dict[str, float] = {}
    guided = guided_part(run.knowledge)
    if guided is None:
        policy = run.knowledge.best if run.knowledge and len(run.knowledge.best) else None
        found = {name: getattr(policy, name) for name in _MEANINGS if hasattr(policy, name)}
    elif len(guided.best):
        deployed = run.deployed if isinstance(run.deployed, GuidedPolicy) else guided.best
        if (findings := guided.findings) and findings.responds:
            found["delay_sec"] = findings.delay * run.spec.period_sec
            found["history"] = len(deployed.correction.gains) - 1
            found |= {"horizon": findings.horizon, "reward_explained": findings.explained}
        found["theta"] = deployed.theta
        if guided.noise:
            found["sigma"] = guided.noise.unit
    return {
        name: float(value)
        for name, value in found.items()
        if getattr(run.settings, name, None) is None and np.isfinite(value)
    }


def _signed(value: float) -> str:
    return "+" * (value >= 0) + rounded(value, 3)


def _cells(*values: float | None) -> list[str]:
    return ["–" if value is None else rounded(value, 3) for value in values]


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join(["", name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows
    )


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: _plain(child) for name, child in value.items()}
    return [_plain(child) for child in value] if isinstance(value, list) else value
