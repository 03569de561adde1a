"""Named columns of a CSV file, as spreadsheets and people write them."""

import csv
import io
import re
from array import array
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import compress, islice
from pathlib import Path

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.plants.plausible import ABSURD
from prsrl_ros.runs.recordings.column import Column
from prsrl_ros.runs.recordings.limits import MAX_TABLE_BYTES, check_size, most_steps
from prsrl_ros.spec import Spec

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 100  # lines
_LONGEST_LINE = 1_000_000  # characters
_BLOCK_ROWS = 250
_MISFITS_COUNTED = 100  # in each column, to tell which notation was meant
_LINE_WITH_NUMBER = re.compile(rb"\n[^#\n\d]*\d")
_HEADING = re.compile(r"[#%\s]*(.*?)\s*(?:\((.*)\)|\[(\D.*)\])?\s*", re.DOTALL)
_NUMERIC = re.compile(r"""[\s"'−–+-]*[.,]?\d[\d.,eE\s"'+-]*""")
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|average|mean):?", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A")
_TYPOGRAPHY = str.maketrans("−–", "--", " \u00a0\u202f'’")


def _grammar(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(\{group}\d{{3}})+|\d*"
    return re.compile(rf"[-+]?(?=\{decimal}?\d)({whole})(\{decimal}\d*)?([eE][-+]?\d+)?", re.ASCII)


_NOTATIONS = {".": (_grammar(".", ","), ","), ",": (_grammar(",", "."), ".")}


class Table:
    """The header is the first line that has every `required` name. Other columns are ignored."""

    def __init__(
        self, path: Path, required: Sequence[str], optional: Sequence[str], spec: Spec
    ) -> None:
        self.path = path
        self.headings: dict[str, str] = {}  # as they are written
        self.lines = array("l")  # of each row in the file
        self.units: dict[str, str] = {}  # where a heading gives one, as in "speed (m/s)"
        self.restarts: set[int] = set()  # rows that follow a repeated header
        data = self._bytes()
        delimiter, start = self._find_header(data, required)
        most, last_line = most_steps(spec), data.count(b"\n") or data.count(b"\r")
        # Without quotes each line is a row, so too many of them show before the slow work.
        if b'"' not in data and any(islice(_LINE_WITH_NUMBER.finditer(data), most + start, None)):
            check_size(path, last_line - start, spec)
        rows = self._rows(data, delimiter)
        header = next(cells for line, cells in rows if line == start)
        places = self._places(header, required, optional)
        self.cells = {name: Column() for name in places}
        steps = self._steps(rows, delimiter, header, places, required)
        while block := list(zip(*islice(steps, _BLOCK_ROWS), strict=False)):
            if len(self.lines) > most:
                check_size(path, len(self.lines) + max(last_line - self._last_line, 0), spec)
            for name, place in places.items():
                self.cells[name].extend(block[place])
        if not self.lines:
            raise InputError(f"{path} has no rows below its header")

    def _steps(
        self,
        rows: Iterator[tuple[int, list[str]]],
        delimiter: str,
        header: list[str],
        places: dict[str, int],
        required: Sequence[str],
    ) -> Iterator[list[str]]:
        """The rows below the header that are steps, filled up to its width."""
        path, below_header = self.path, self._last_line + 1
        numeric = [places[name] for name in required]
        for line, cells in rows:
            if self._last_line > line and _has_swallowed_rows(cells, delimiter, numeric):
                raise InputError(
                    f"{path}, line {line}: a quote that opens here takes in the rows below it"
                )
            if cells == header:
                self.restarts.add(len(self.lines))
            elif line == below_header and (units := _units(cells, places, required)):
                self.units |= {name: unit for name, unit in units.items() if unit}
            elif any(cells) and not _is_comment(cells, len(header), numeric):
                if any(cells[len(header) :]):
                    raise InputError(f"{path}, line {line} has more cells than the header")
                if _SUMMARY.fullmatch(label := next(filter(None, cells))):
                    raise InputError(f"{path}, line {line}: '{label}' is no step: delete that row")
                self.lines.append(line)
                yield cells + [""] * (len(header) - len(cells))

    def numbers(self, names: Collection[str], largest: float = ABSURD) -> dict[str, Array]:
        """The columns, with NaN for an empty cell. One notation must fit them all."""
        try:
            columns = {name: self.cells[name].floats() for name in names}
        except ValueError:
            columns = self._in_local_notation(names)
        for name, column in columns.items():
            believable = np.abs(column) < (np.inf if name == "reward" else largest)
            if not believable.all():
                for row, cell in compress(enumerate(self.cells[name]), (~believable).tolist()):
                    if cell:
                        raise self.error(row, name, "is not a believable number")
        return columns

    def error(self, row: int, name: str, problem: str) -> InputError:
        cell = self.cells[name].at(row)
        return InputError(f"{self.path}, line {self.lines[row]}: {name} '{cell}' {problem}")

    def _in_local_notation(self, names: Collection[str]) -> dict[str, Array]:
        cells = {name: self.cells[name].translated(_TYPOGRAPHY) for name in names}

        def misfits(decimal: str, name: str) -> Iterator[tuple[int, str]]:
            fits = _NOTATIONS[decimal][0].fullmatch
            found = ((row, name) for row, cell in enumerate(cells[name]) if cell and not fits(cell))
            return islice(found, _MISFITS_COUNTED)

        wrong = {mark: [m for name in names for m in misfits(mark, name)] for mark in _NOTATIONS}
        decimal = min(wrong, key=lambda mark: len(wrong[mark]))
        if wrong[decimal]:
            raise self.error(*min(wrong[decimal]), "is not a number")
        if not any(wrong.values()):
            marked = ((r, n) for n in names for r, c in enumerate(cells[n]) if "," in c)
            for row, name in marked:
                raise self.error(
                    row, name, "may have decimals or thousands: write it without a comma"
                )
        plain = str.maketrans(decimal, ".", _NOTATIONS[decimal][1])
        return {name: cells.pop(name).translated(plain).floats() for name in list(cells)}

    def _bytes(self) -> bytes:
        try:
            if self.path.stat().st_size > MAX_TABLE_BYTES:
                raise InputError(f"{self.path} is larger than {MAX_TABLE_BYTES:,} bytes")
            return self.path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from error

    def _lines(self, data: bytes) -> Iterator[str]:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig")
        try:
            for number, line in enumerate(iter(partial(text.readline, _LONGEST_LINE + 1), ""), 1):
                if len(line) > _LONGEST_LINE:
                    raise InputError(
                        f"{self.path}, line {number} has more than {_LONGEST_LINE:,} characters: "
                        "give one row for each control period"
                    )
                yield line
        except UnicodeDecodeError:
            raise InputError(f"{self.path} is not UTF-8 text: save it as 'CSV UTF-8'") from None

    def _rows(self, data: bytes, delimiter: str) -> Iterator[tuple[int, list[str]]]:
        """Each with the line on which it starts."""
        self._last_line = 0
        reader = csv.reader(self._lines(data), delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                line, self._last_line = self._last_line + 1, reader.line_num
                yield line, list(map(str.strip, cells))
        except csv.Error as error:
            cause = "a quote is never closed" if reader.line_num > self._last_line + 1 else error
            raise InputError(f"{self.path}, line {self._last_line + 1}: {cause}") from error

    def _find_header(self, data: bytes, required: Sequence[str]) -> tuple[str, int]:
        """The delimiter, and the header's line."""
        fewest_missing = list(required)
        for delimiter in _DELIMITERS:
            for line, cells in islice(self._rows(data, delimiter), _HEADER_WITHIN):
                found = {_heading(cell)[0] for cell in cells}
                missing = [name for name in required if _key(name) not in found]
                if not missing:
                    return delimiter, line
                fewest_missing = min(fewest_missing, missing, key=len)
        raise InputError(f"{self.path} has no column named {', '.join(fewest_missing)}")

    def _places(
        self, header: list[str], required: Sequence[str], optional: Sequence[str]
    ) -> dict[str, int]:
        headings = [_heading(cell) for cell in header]
        places: dict[str, int] = {}
        keys: dict[str, list[int]] = {}
        for place, (key, _) in enumerate(headings):
            keys.setdefault(key, []).append(place)
        for name in (*required, *optional):
            found = keys.get(_key(name), [])
            if name not in required:  # A state that is named T is no clock.
                found = [place for place in found if place not in places.values()]
            if len(found) > 1:  # as with states v and V
                found = [place for place in found if header[place].startswith(name)] or found
            if len(found) > 1:
                raise InputError(f"{self.path} has {len(found)} columns named {name}")
            for place in found:
                places[name], self.units[name] = place, headings[place][1]
                self.headings[name] = header[place]
        return places


def _is_comment(cells: list[str], width: int, numeric: list[int]) -> bool:
    """A row that starts with #N/A or with episode #2 is none: to skip it would lose a state."""
    if not cells[0].startswith("#") or _SPREADSHEET_ERROR.match(cells[0]):
        return False
    is_label = not cells[0].startswith("# ") and _is_row(cells, numeric[:1])
    return not is_label and (len(cells) != width or not any(cells[1:]))


def _is_row(cells: list[str], numeric: list[int]) -> bool:
    return all(place < len(cells) and _NUMERIC.fullmatch(cells[place]) for place in numeric)


def _has_swallowed_rows(cells: list[str], delimiter: str, numeric: list[int]) -> bool:
    """A note may run over several lines, but none of those looks like a row."""
    lines = (line for cell in cells for line in cell.split("\n")[1:] if delimiter in line)
    return any(
        _is_row(next(csv.reader([line], delimiter=delimiter)), numeric[:1]) for line in lines
    )


def _units(cells: list[str], places: dict[str, int], required: Sequence[str]) -> dict[str, str]:
    """What a row of units says, or nothing if it is another kind of row."""
    own = {name: cells[place] for name, place in places.items() if place < len(cells)}
    words = [own.get(name, "0") for name in required if own.get(name) not in ("", "1")]
    if not words or any(re.match(r"\W*\d|#", word) for word in words):
        return {}
    return {name: cell.strip("()[]-–") for name, cell in own.items()}


def _heading(cell: str) -> tuple[str, str]:
    """The name and the unit."""
    name, *units = _HEADING.fullmatch(cell).groups("")  # type: ignore[union-attr]
    return _key(name), "".join(units).strip()


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()
