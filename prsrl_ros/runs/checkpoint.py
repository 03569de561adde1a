"""The checkpoint: all that a run needs to go on after its last episode."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import EMPTY, Array, Episode
from prsrl_ros.learning.methods import make_improver, restored
from prsrl_ros.learning.policy import Knowledge, Policy, warm_up
from prsrl_ros.learning.randomness import Role, generator
from prsrl_ros.learning.supervisor.events import NOT_GAINING, Event
from prsrl_ros.learning.supervisor.standing import Supervised
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.plants.tally import EpisodeResult
from prsrl_ros.runs import diagnosis
from prsrl_ros.runs.array_tree import read_tree, write_tree
from prsrl_ros.runs.atomic import replacing
from prsrl_ros.runs.episode_log import Row
from prsrl_ros.runs.identity import check_fit, check_format, header
from prsrl_ros.runs.interrupts import uninterrupted
from prsrl_ros.runs.journal import EVENTS_FILE, Entry, write_events
from prsrl_ros.runs.migrations import migrated
from prsrl_ros.runs.schema import built, plain
from prsrl_ros.runs.traces import TRACES_FOLDER, keep_trace, proving_episodes, teachers_episodes


@dataclass(frozen=True)
class Checkpoint:
    knowledge: Knowledge
    log: Array  # (episodes, columns), the rows of episodes.csv
    carry: Array  # what the plant carried out of the last episode
    flight: tuple[Episode, Policy] | None = None  # that episode and the policy that flew it
    note: str = ""  # on that episode. Like the flight, it is not saved here.
    journal: tuple[Entry, ...] = ()  # the rows of events.csv

    @property
    def rows(self) -> list[Row]:
        """Converted by columns, because every episode of a long run asks for all of them."""
        columns = zip(self.log.T, Row.__annotations__.values(), strict=True)
        return list(map(Row, *(column.astype(kind).tolist() for column, kind in columns)))

    @property
    def last_row(self) -> Row:
        return Row.from_numbers(self.log[-1])

    @property
    def episode(self) -> int:
        """The last finished episode, or 0."""
        return self.last_row.episode if len(self.log) else 0

    def told(self, events: Sequence[Event]) -> "Checkpoint":
        """With further events of the last episode."""
        entries = (Entry(self.episode, event) for event in events)
        return replace(self, journal=(*self.journal, *entries)) if events else self

    def logged(self, rows: list[Row]) -> "Checkpoint":
        return replace(self, log=np.vstack([self.log, *rows]))


class Checkpoints:
    """Makes, advances, saves and loads the checkpoints of one problem."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._settings = problem.settings
        self._improver = make_improver(problem.settings, problem.task)
        self._threads = ThreadpoolController()

    def first(self, knowledge: Knowledge | None = None) -> Checkpoint:
        improver = self._improver
        knowledge = improver.initial() if knowledge is None else restored(improver, knowledge)
        checkpoint = Checkpoint(knowledge, np.empty((0, len(Row._fields))), EMPTY)
        return checkpoint.told(diagnosis.opening(self._settings, knowledge))

    def policy(self, checkpoint: Checkpoint) -> Policy:
        """The policy for the next episode."""
        return checkpoint.knowledge.best if self._settings.deploy else checkpoint.knowledge.policy

    def after(
        self,
        before: Checkpoint,
        result: EpisodeResult,
        record: Episode | None,
        within: Sequence[Event] = (),
    ) -> Checkpoint:
        """Log an episode, and learn from its record if there is one. A pure function.

        The journal gains the events from `within` the episode, and then those of its end.
        """
        flight = None if record is None else (record, self.policy(before))
        after = replace(before, carry=result.carry, flight=flight, note=result.note)
        # A deployment learns nothing, but its supervisor keeps watching.
        if record is not None and (
            isinstance(after.knowledge, Supervised) or not self._settings.deploy
        ):
            rng = generator(self._settings.seed, Role.IMPROVER, result.episode)
            with self._threads.limit(limits=1):  # the number of threads changes the last bits
                after = replace(
                    after, knowledge=self._improver.update(after.knowledge, record, rng)
                )
        after = after.logged([Row.of(result, len(self.policy(after)))])
        after = after.told([*within, *diagnosis.failure(result)])
        if isinstance(after.knowledge, Supervised) and after.knowledge is not before.knowledge:
            after = after.told(after.knowledge.standing.events)
        if diagnosis.is_review_due(after.episode, after.journal) and (
            cause := diagnosis.obstacle(self._settings, after.knowledge, after.rows, after.journal)
        ):
            return after.told([Event(NOT_GAINING, cause)])
        return after

    def seeded(self, recorded: Sequence[Episode]) -> Checkpoint:
        """The checkpoint before the first episode of a run that starts from recordings."""
        rng = generator(self._settings.seed, Role.IMPROVER, 0)
        with self._threads.limit(limits=1):
            return self.first(self._improver.absorb(self._improver.initial(), recorded, rng))

    @uninterrupted()
    def save(self, path: Path, checkpoint: Checkpoint) -> None:
        """Replace the file at `path`, and bring the traces and the events beside it up to date."""
        if checkpoint.flight:
            traces, rows = path.with_name(TRACES_FOLDER), checkpoint.rows
            compared = teachers_episodes(rows) + proving_episodes(rows, checkpoint.journal)
            keep_trace(traces, self._problem, checkpoint.episode, *checkpoint.flight, compared)
        parts = {
            "knowledge": plain(checkpoint.knowledge),
            "log": checkpoint.log,
            "carry": checkpoint.carry,
            "events": [entry.plain() for entry in checkpoint.journal],
        }
        with replacing(path) as stream:
            write_tree(stream, header(self._problem) | parts)
        write_events(path.with_name(EVENTS_FILE), checkpoint.journal)

    def load(self, path: Path) -> Checkpoint:
        """Read a checkpoint, refusing one that is damaged or was made for something else."""
        tree = read_checkpoint(path)
        with _reading(path):
            check_fit(path, tree, self._problem)
            if tree["method"] != self._settings.method:
                raise InputError(
                    f"{path} is of method {tree['method']}, not {self._settings.method}"
                )
            knowledge = restored(self._improver, knowledge_of(path, tree, self._problem))
            checkpoint = Checkpoint(knowledge, tree["log"], tree["carry"], journal=journal_of(tree))
            warm_up(self.policy(checkpoint), self._problem.task)
        return checkpoint


def read_checkpoint(path: Path) -> dict[str, Any]:
    """A checkpoint as plain data, for which neither its plant nor its method is needed."""
    with _reading(path), path.open("rb") as stream:
        tree: dict[str, Any] = read_tree(stream)
        check_format(path, tree)
        if tree["log"].shape[1:] != (len(Row._fields),):
            raise ValueError(f"its log has shape {tree['log'].shape}")
    return tree


def journal_of(tree: dict[str, Any]) -> tuple[Entry, ...]:
    """Format 1 kept no events."""
    return tuple(Entry.from_plain(*row) for row in tree.get("events", ()))


def knowledge_of(path: Path, tree: dict[str, Any], problem: Problem) -> Knowledge:
    """As it was saved, whatever the settings now say."""
    with _reading(path):
        return built(migrated(tree, problem.task))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"the checkpoint {path} is missing") from error
    except Exception as error:  # zipfile and NumPy have a different error for each kind of damage
        raise InputError(f"the checkpoint {path} is damaged: {error!r}") from error
