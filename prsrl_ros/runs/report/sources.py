"""A run for the report, from its folder or from its bag alone."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import EMPTY, Array
from prsrl_ros.learning.supervisor.events import FAILURE, Event
from prsrl_ros.learning.tracker import episode_from
from prsrl_ros.runs import traces
from prsrl_ros.runs.bags.reader import is_bag, open_bag, repair_if_ours
from prsrl_ros.runs.checkpoint import journal_of, knowledge_of, read_checkpoint
from prsrl_ros.runs.diagnosis import failure_cause
from prsrl_ros.runs.episode_log import Row, read_notes
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.runs.identity import saved_problem
from prsrl_ros.runs.journal import Entry
from prsrl_ros.runs.recordings.run_bag import RunBag, finished
from prsrl_ros.runs.report.gate import theta_from
from prsrl_ros.runs.report.run import Run
from prsrl_ros.settings import DECLARED, Settings, parse
from prsrl_ros.settings.files import read_parameters

_CASES_SHOWN = 1500
_SLACK_NS = 2 * 10**9  # messages on different topics are recorded a little out of order


def read_run(path: Path, name: str, *, in_detail: bool) -> Run:
    if RunFolder(path).settings.is_file():
        for bag_folder in RunFolder(path).bags():
            repair_if_ours(bag_folder)
        run = _from_folder(RunFolder(path), name, in_detail)
        return replace(run, training=_training(run)) if in_detail else run
    if not is_bag(path):
        raise InputError(f"{path} is neither a run folder nor a bag")
    with open_bag(path) as bag:
        if not (recorded := RunBag.find(bag)):
            raise InputError(f"{path} was not recorded by prsrl_ros, so it holds no run")
        return _from_bag(recorded, name, in_detail)


def _outline(name: str, values: dict[str, Any], header: dict[str, Any], rows: list[Row]) -> Run:
    known = {key: value for key, value in values.items() if key in DECLARED}  # of other versions
    return Run(name=name, problem=saved_problem(Settings(**parse(known)), header), rows=rows)


def _training(run: Run) -> Run | None:
    """The run whose policy a deployment flies, unless it has been moved or replaced."""
    folder = RunFolder.named(run.settings.deploy)
    if run.settings.deploy and folder.settings.is_file():
        with suppress(InputError):
            training = _from_folder(folder, folder.path.name, in_detail=True)
            return training if training.spec == run.spec else None
    return None


def _with_failures(
    journal: tuple[Entry, ...], rows: list[Row], notes: Mapping[int, str]
) -> list[Entry]:
    """Bags and format 1 have no events, and in real time the log may lead the checkpoint."""
    told = {episode for episode, event in journal if event.kind == FAILURE}
    others = (
        Entry(row.episode, Event(FAILURE, failure_cause(notes.get(row.episode, "")), row.steps))
        for row in rows
        if row.failed and row.episode not in told
    )
    return sorted([*journal, *others], key=lambda entry: entry.episode)


def _from_folder(folder: RunFolder, name: str, in_detail: bool) -> Run:
    saved = read_checkpoint(folder.checkpoint)
    rows = max(folder.rows(), [Row.from_numbers(row) for row in saved["log"].tolist()], key=len)
    run = _outline(name, read_parameters(folder.settings, None), saved, rows)
    if not in_detail:
        return replace(run, page=folder.report if folder.report.is_file() else None)
    last = rows[-1].episode if rows else 0
    cases = _case_states(saved["knowledge"])[..., : run.problem.task.state_size]
    return replace(
        run,
        traces=[trace for trace in traces.read_traces(folder.traces) if trace.episode <= last],
        cases=cases[traces.spread(np.arange(len(cases)), _CASES_SHOWN)],
        knowledge=knowledge_of(folder.checkpoint, saved, run.problem),
        journal=_with_failures(journal_of(saved), rows, read_notes(folder.log)),
    )


def _case_states(node: object) -> Array:
    """The states of the first case base in a method's knowledge, wherever it keeps that.

    Further entries may follow each state.
    """
    if not isinstance(node, Mapping):
        return EMPTY
    if isinstance(node.get("cases"), Mapping):
        return np.asarray(node["cases"]["states"])
    return next((found for found in map(_case_states, node.values()) if len(found)), EMPTY)


def _from_bag(bag: RunBag, name: str, in_detail: bool) -> Run:
    (section,) = yaml.safe_load(bag.description["settings"]).values()
    sizes = {status.episode: status.cases for _, status in bag.messages("case_base_status")}
    rows: dict[int, Row] = {}
    spans: dict[int, tuple[int, int]] = {}
    notes: dict[int, str] = {}
    start_ns = cases = 0
    for end_ns, result in bag.messages("episode_result"):
        cases = sizes.get(result.episode, cases)
        rows[result.episode] = Row.of(result, cases)
        notes[result.episode] = getattr(result, "note", "")
        spans[result.episode] = (max(start_ns - _SLACK_NS, 0), end_ns + _SLACK_NS)
        start_ns = end_ns
    run = _outline(name, section["ros__parameters"], bag.description, [*rows.values()])
    if not in_detail:
        return run
    flown = [row.episode for row in run.rows if not row.failed]
    failed = [row.episode for row in run.rows if row.failed]
    shown = traces.worth_keeping(flown, failed=False) | traces.worth_keeping(failed, failed=True)
    found = [_trace(bag, run, episode, spans[episode]) for episode in sorted(shown)]
    journal = _with_failures((), run.rows, notes)
    return replace(run, traces=[trace for trace in found if trace], journal=journal)


def _trace(bag: RunBag, run: Run, episode: int, span: tuple[int, int]) -> traces.Trace | None:
    seen = next(finished(bag.of_episode("observation", episode, *span)), None)
    if seen is None:
        return None
    record = episode_from(seen, run.problem.task)
    grounds = {d.step: (d.distance, d.risk) for d in bag.of_episode("decision", episode, *span)}
    sampled = [grounds.get(seen[row].step, (np.nan, 1.0)) for row in traces.gate_samples(record)]
    distances, risks = np.reshape(sampled, (-1, 2)).T
    theta = run.settings.theta or theta_from(run.settings, distances, risks)
    return traces.make_trace(run.problem, episode, record, distances / theta)
