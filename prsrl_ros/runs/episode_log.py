"""episodes.csv: one row for each finished episode."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.plants.tally import EpisodeResult
from prsrl_ros.runs.atomic import replacing


class Row(NamedTuple):
    episode: int
    total_reward: float
    steps: int
    failed: int
    teacher_share: float
    cases: int  # after learning from the episode
    learner_share: float
    armed_share: float

    @classmethod
    def of(cls, result: EpisodeResult, cases: int) -> "Row":
        fields = vars(result) | {"cases": cases}
        return cls.from_numbers(fields[name] for name in cls._fields)

    @classmethod
    def from_numbers(cls, numbers: Iterable[float | str]) -> "Row":
        kinds = cls.__annotations__.values()
        return cls._make(kind(float(x)) for kind, x in zip(kinds, numbers, strict=True))


COLUMNS = tuple("return" if name == "total_reward" else name for name in Row._fields)


def _line(cells: Iterable[object]) -> bytes:
    return (",".join(map(str, cells)) + "\n").encode()


def write_rows(path: Path, rows: Sequence[Row]) -> None:
    with replacing(path) as stream:
        stream.writelines(map(_line, [COLUMNS, *rows]))


def append_row(path: Path, row: Row) -> None:
    try:
        with path.open("ab") as stream:
            stream.write(_line(row))
    except OSError as error:
        raise RunError(f"cannot write {path}: {error.strerror}") from error


def read_rows(path: Path) -> list[Row]:
    """The complete rows. A last line that was cut off in the writing is left out."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")[:-1]
        return [Row.from_numbers(row[name] for name in COLUMNS) for row in csv.DictReader(lines)]
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is not as we wrote it ({error!r}); delete it, and it is made again"
        ) from error


def count_failures(rows: Iterable[Row]) -> int:
    return sum(row.failed for row in rows)
