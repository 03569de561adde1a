"""A few thinned-out episodes, kept in the run folder so that a report needs no bag."""

import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from prsrl_ros.errors import RunError
from prsrl_ros.learning.experience import Array, Episode, Indices, Mask, Source
from prsrl_ros.learning.policy import Policy, Situation
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.runs.array_tree import read_tree, write_tree
from prsrl_ros.runs.atomic import replacing
from prsrl_ros.runs.schema import KIND, built, plain

TRACES_FOLDER = "traces"
_LATEST_EPISODES = 8
_LATEST_FAILURES = 20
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
    last = max(_STEPS_BEFORE_FAILURE, round(_SEC_BEFORE_FAILURE / problem.spec.period_sec))
    rows = spread(rows[-last:] if record.failed else rows, _STEPS)
    return Trace(
        episode=episode,
        failed=record.failed,
        steps=rows + 1,
        states=record.states[rows + 1],
        actions=problem.task.actions.from_unit(record.actions[rows]),
        sources=record.sources[rows],
        distances=distances,
        by_teacher=record.sources[gate_samples(record)] == Source.TEACHER,
    )


def keep_trace(
    folder: Path, problem: Problem, episode: int, record: Episode, policy: Policy
) -> None:
    """Add an episode that `policy` flew, and drop those no longer worth keeping."""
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
        for old in files.keys() - worth_keeping(sorted(files), failed=record.failed):
            files[old].unlink()
    except OSError as error:
        raise RunError(f"cannot write {folder}: {error.strerror}") from error


def read_traces(folder: Path) -> list[Trace]:
    """In order of episode. One that a power cut emptied or a live run dropped is left out."""
    traces = []
    for path in folder.glob("*.npz"):
        with suppress(*_GONE), path.open("rb") as stream:
            traces.append(built({KIND: "trace"} | read_tree(stream)))  # format 1 has no tag
    return sorted(traces, key=lambda trace: trace.episode)
