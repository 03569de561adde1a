"""A few thinned-out episodes, kept in the run folder so that a report needs no bag."""

import zipfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from prsrl_ros.errors import RunError
from prsrl_ros.learning.experience import EMPTY, Array, Episode, Indices, Mask, Source
from prsrl_ros.learning.policy import Policy, Situation
from prsrl_ros.learning.supervisor import events
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.runs.array_tree import read_tree, write_tree
from prsrl_ros.runs.atomic import replacing
from prsrl_ros.runs.episode_log import Row
from prsrl_ros.runs.journal import Entry, latest
from prsrl_ros.runs.schema import KIND, built, plain

TRACES_FOLDER = "traces"
_LATEST_EPISODES = 8
_LATEST_FAILURES = 20
COMPARED_EPISODES = 3
_STEPS = 600
_STEPS_BEFORE_FAILURE, _SEC_BEFORE_FAILURE = 100, 5.0  # whichever is more
_GATE_SAMPLES = 100
_GONE = (EOFError, FileNotFoundError, ValueError, zipfile.BadZipFile)


@dataclass(frozen=True, kw_only=True)
class Trace:
    """K steps spread over an episode, or over the end of one that failed; and J gate decisions."""

    episode: int
    failed: bool
    steps: Indices  # (K,)
    states: Array  # (K, n)
    actions: Array  # (K, m), in the plant's units: what led to each state
    sources: Indices  # (K,), who chose those
    distances: Array  # (J,), in units of θ
    by_teacher: Mask  # (J,)
    rewards: Array  # (K,), for reaching each state. This and the next two are empty in format 1.
    advice: Array  # (K, m), for each state; NaN where it was not heard
    corrections: Array  # (K, m), of that advice; NaN where the learner did not act
    extent: Array  # (4, n), over all steps: the mean, standard deviation, lowest and highest
    roughness: Array  # (m,), over all steps: the RMS change of the action; empty if unknown


def teachers_episodes(rows: Sequence[Row]) -> list[int]:
    """The latest that the teacher drove alone, to their end."""
    alone = [row.episode for row in rows if row.teacher_share == 1 and not row.failed]
    return alone[-COMPARED_EPISODES:]


def proving_episodes(rows: Sequence[Row], journal: Sequence[Entry]) -> list[int]:
    """The last of the test that the latest proved policy passed, but its first, which explores."""
    if not (proof := latest(journal, events.PROVED)):
        return []
    before = [entry for entry in journal if entry.episode < proof.episode]
    start = latest(before, events.TESTING, events.HANDED_BACK)
    tested = range(start.episode + 1 if start else 1, proof.episode + 1)
    driven = [row.episode for row in rows if row.episode in tested and row.learner_share]
    return driven[1:][-COMPARED_EPISODES:]


def worth_keeping(episodes: Sequence[int], *, failed: bool) -> set[int]:
    """The latest failures; of other episodes the first, the latest, and numbers 2, 4, 8..."""
    if failed:
        return set(episodes[-_LATEST_FAILURES:])
    doublings = (episode for episode in episodes if episode.bit_count() == 1)
    return {*episodes[:1], *doublings, *episodes[-_LATEST_EPISODES:]}


def gate_samples(record: Episode) -> Indices:
    """Some of the steps at which the gate chose between the learner and the teacher."""
    chosen = record.by(Source.TEACHER) | record.by(Source.LEARNER)
    return spread(np.flatnonzero(chosen & record.by(Source.LEARNER).any()), _GATE_SAMPLES)


def spread(rows: Indices, most: int) -> Indices:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(np.int64)]


def make_trace(problem: Problem, episode: int, record: Episode, distances: Array) -> Trace:
    """`distances` are those of `gate_samples(record)`."""
    rows = np.flatnonzero(record.valid)
    box, followed = problem.task.actions, record.valid[1:] & record.valid[:-1]
    actions, advice = box.from_unit(record.actions), box.from_unit(record.known_advice)
    corrections = np.where(record.by(Source.LEARNER)[:, None], actions - advice, np.nan)
    unheard = np.full((1, actions.shape[1]), np.nan)
    extent = _extent(record.states[rows + 1])
    last = max(_STEPS_BEFORE_FAILURE, round(_SEC_BEFORE_FAILURE / problem.spec.period_sec))
    rows = spread(rows[-last:] if record.failed else rows, _STEPS)
    return Trace(
        episode=episode,
        failed=record.failed,
        steps=rows + 1,
        states=record.states[rows + 1],
        actions=actions[rows],
        sources=record.sources[rows],
        distances=distances,
        by_teacher=record.sources[gate_samples(record)] == Source.TEACHER,
        rewards=record.rewards[rows],
        advice=np.vstack([advice, unheard])[rows + 1],
        corrections=np.vstack([corrections, unheard])[rows + 1],
        extent=extent,
        roughness=_roughness(actions, followed),
    )


def _extent(states: Array) -> Array:
    if not len(states):
        return EMPTY
    return np.array([states.mean(0), states.std(0), states.min(0), states.max(0)])


def _roughness(actions: Array, followed: Mask) -> Array:
    changes = np.diff(actions, axis=0)[followed]
    return np.sqrt((changes**2).mean(axis=0)) if len(changes) else EMPTY


def keep_trace(
    folder: Path,
    problem: Problem,
    episode: int,
    record: Episode,
    policy: Policy,
    compared: Collection[int] = (),
) -> None:
    """Add an episode that `policy` flew, and drop those neither worth keeping nor `compared`."""
    advice = np.nan_to_num(record.known_advice)
    answers = [policy.suggest(Situation(record.states[t], advice[t])) for t in gate_samples(record)]
    distances = np.array([answer.distance / answer.theta for answer in answers])
    kind = "failure" if record.failed else "episode"
    try:
        folder.mkdir(exist_ok=True)
        for earlier_attempt in folder.glob(f"*-{episode:07}.npz"):
            earlier_attempt.unlink()
        with replacing(folder / f"{kind}-{episode:07}.npz", durable=False) as stream:
            write_tree(stream, plain(make_trace(problem, episode, record, distances)))
        files = {int(file.stem[-7:]): file for file in folder.glob(f"{kind}-{'[0-9]' * 7}.npz")}
        for old in files.keys() - {*worth_keeping(sorted(files), failed=record.failed), *compared}:
            files[old].unlink()
    except OSError as error:
        raise RunError(f"cannot write {folder}: {error.strerror}") from error


def read_traces(folder: Path) -> list[Trace]:
    """In order of episode. One that a power cut emptied or a live run dropped is left out."""
    traces = []
    for path in folder.glob("*.npz"):
        with suppress(*_GONE), path.open("rb") as stream:
            traces.append(built(_completed(read_tree(stream))))
    return sorted(traces, key=lambda trace: trace.episode)


def _completed(saved: dict[str, Any]) -> dict[str, Any]:
    """A trace of format 1 has no tag, and only the steps that it shows."""
    if "extent" in saved:
        return saved
    return saved | {
        KIND: "trace",
        **dict.fromkeys(("rewards", "advice", "corrections"), EMPTY),
        "extent": _extent(saved["states"]),
        "roughness": _roughness(saved["actions"], np.diff(saved["steps"]) == 1),
    }
