"""The checkpoint: all that a run needs to go on after its last episode."""

import zipfile
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import EMPTY, Array, Episode
from prsrl_ros.learning.methods import make_improver
from prsrl_ros.learning.policy import Knowledge, Policy
from prsrl_ros.learning.randomness import Role, generator
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.plants.tally import EpisodeResult
from prsrl_ros.runs.array_tree import build, read_tree, write_tree
from prsrl_ros.runs.atomic import replacing
from prsrl_ros.runs.episode_log import Row

FORMAT = 1


@dataclass(frozen=True)
class Checkpoint:
    knowledge: Knowledge
    log: Array  # (episodes, columns), the rows of episodes.csv
    carry: Array  # what the plant carried out of the last episode

    @property
    def rows(self) -> list[Row]:
        return [Row.from_numbers(numbers) for numbers in self.log.tolist()]

    @property
    def last_row(self) -> Row:
        return Row.from_numbers(self.log[-1])

    @property
    def episode(self) -> int:
        """The last finished episode, or 0."""
        return self.last_row.episode if len(self.log) else 0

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
        knowledge = self._improver.initial() if knowledge is None else knowledge
        return Checkpoint(knowledge, np.empty((0, len(Row._fields))), EMPTY)

    def policy(self, checkpoint: Checkpoint) -> Policy:
        """The policy for the next episode."""
        return checkpoint.knowledge.best if self._settings.deploy else checkpoint.knowledge.policy

    def after(
        self, before: Checkpoint, result: EpisodeResult, record: Episode | None
    ) -> Checkpoint:
        """Log an episode, and learn from its record if there is one. A pure function."""
        after = replace(before, carry=result.carry)
        if record is not None and not self._settings.deploy:
            rng = generator(self._settings.seed, Role.IMPROVER, result.episode)
            with self._threads.limit(limits=1):  # the number of threads changes the last bits
                after = replace(
                    after, knowledge=self._improver.update(after.knowledge, record, rng)
                )
        return after.logged([Row.of(result, len(self.policy(after)))])

    def save(self, path: Path, checkpoint: Checkpoint) -> None:
        header = {
            "format": FORMAT,
            "package_version": version("prsrl_ros"),
            "made_for": self._identity(),
        }
        with replacing(path) as stream:
            write_tree(stream, header | {"teacher": self._settings.teacher} | vars(checkpoint))

    def load(self, path: Path) -> Checkpoint:
        """Read a checkpoint, refusing one that is damaged or was made for another plant."""
        try:
            with path.open("rb") as stream:
                tree = read_tree(stream)
            if tree["format"] > FORMAT:
                raise InputError(f"{path} needs prsrl_ros {tree['package_version']} or later")
            self._check_identity(path, tree["made_for"])
            knowledge = build(type(self._improver.initial()), tree["knowledge"])
            checkpoint = Checkpoint(knowledge, tree["log"], tree["carry"])
            self.policy(checkpoint).suggest(np.zeros(self._problem.task.state_size), EMPTY, EMPTY)
        except InputError:
            raise
        except FileNotFoundError as error:
            raise InputError(f"the checkpoint {path} is missing") from error
        except (OSError, EOFError, LookupError, TypeError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(f"the checkpoint {path} is damaged: {error!r}") from error
        return checkpoint

    def _identity(self) -> dict[str, object]:
        spec = vars(self._problem.spec)
        fields = {name: list(x) if isinstance(x, tuple) else x for name, x in spec.items()}
        return {"method": self._settings.method} | fields | self._problem.sources

    def _check_identity(self, path: Path, saved: dict[str, object]) -> None:
        current = self._identity()
        differences = [
            f"{name} was {saved.get(name)} and is now {current.get(name)}"
            for name in saved | current
            if saved.get(name) != current.get(name)
        ]
        if differences:
            raise InputError(f"{path} was made for another set-up: {'; '.join(differences)}")
