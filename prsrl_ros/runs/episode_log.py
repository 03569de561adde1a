"""episodes.csv: one row for each finished episode."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.plants.tally import EpisodeResult
from prsrl_ros.runs.atomic import replacing


class Row(NamedTuple):
    episode: int
    total_reward: float  # NaN if data were missing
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
_NOTE = "note"  # the last column, and the only one that the checkpoint does not hold
_DAMAGE = (OSError, KeyError, TypeError, ValueError, csv.Error)


def csv_line(cells: Iterable[object]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(" ".join(str(cell).split()) for cell in cells)
    return text.getvalue().encode()


def write_rows(path: Path, rows: Sequence[Row]) -> None:
    """Replace the log. Each episode keeps the note that it had."""
    notes = read_notes(path)
    lines = [(*COLUMNS, _NOTE), *((*row, notes.get(row.episode, "")) for row in rows)]
    with replacing(path) as stream:
        stream.writelines(map(csv_line, lines))


def append_row(path: Path, row: Row, note: str = "") -> None:
    try:
        with path.open("ab") as stream:
            stream.write(csv_line((*row, note)))
    except OSError as error:
        raise RunError(f"cannot write {path}: {error.strerror}") from error


def read_rows(path: Path) -> list[Row]:
    """The complete rows. A last line that was cut off in the writing is left out."""
    try:
        return [Row.from_numbers(row[name] for name in COLUMNS) for row in _records(path)]
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not as we wrote it ({error!r}); delete it, and it is made again"
        ) from error


def read_notes(path: Path) -> dict[int, str]:
    """Why episodes failed or have no return. A log of format 1 has no notes."""
    try:
        return {int(row["episode"]): row[_NOTE] for row in _records(path) if row.get(_NOTE)}
    except _DAMAGE:
        return {}


def _records(path: Path) -> Iterable[dict[str, str]]:
    return csv.DictReader(path.read_text(encoding="utf-8-sig").split("\n")[:-1])


def scored(rows: Iterable[Row]) -> list[Row]:
    """The episodes that have a return."""
    return [row for row in rows if not math.isnan(row.total_reward)]


def count_failures(rows: Iterable[Row]) -> int:
    return sum(row.failed for row in rows)
