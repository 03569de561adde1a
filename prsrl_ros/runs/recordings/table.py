"""Named columns of a CSV file, as spreadsheets and people write them."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.plants.plausible import ABSURD
from prsrl_ros.runs.recordings.limits import MAX_TABLE_BYTES, check_size, most_steps
from prsrl_ros.spec import Spec

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 100  # lines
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
        self.lines: list[int] = []  # of each row in the file
        self.units: dict[str, str] = {}  # where a heading gives one, as in "speed (m/s)"
        self.restarts: set[int] = set()  # rows that follow a repeated header
        text = self._text()
        delimiter, start = self._find_header(text, required)
        rows = self._rows(text, delimiter)
        header = next(cells for line, cells in rows if line == start)
        below_header = self._last_line + 1
        places = self._places(header, required, optional)
        self.cells: dict[str, list[str]] = {name: [] for name in places}
        numeric = [places[name] for name in required]
        most = most_steps(spec)
        for line, cells in rows:
            if self._last_line > line and _has_swallowed_rows(cells, delimiter, numeric):
                raise InputError(
                    f"{path}, line {line}: a quote that opens here takes in the rows below it"
                )
            if len(self.lines) > most:
                check_size(path, len(self.lines) + text.count("\n") - line, spec)
            if cells == header:
                self.restarts.add(len(self.lines))
            elif line == below_header and (units := _units(cells, places, required)):
                self.units |= {name: unit for name, unit in units.items() if unit}
            elif any(cells) and not _is_comment(cells, len(header), numeric):
                if any(cells[len(header) :]):
                    raise InputError(f"{path}, line {line} has more cells than the header")
                if _SUMMARY.fullmatch(label := next(filter(None, cells))):
                    raise InputError(f"{path}, line {line}: '{label}' is no step: delete that row")
                cells += [""] * (len(header) - len(cells))
                self.lines.append(line)
                for name, place in places.items():
                    self.cells[name].append(cells[place])
        if not self.lines:
            raise InputError(f"{path} has no rows below its header")

    def numbers(self, names: Collection[str], largest: float = ABSURD) -> dict[str, Array]:
        """The columns, with NaN for an empty cell. One notation must fit them all."""
        try:
            columns = {name: self._floats(self.cells[name]) for name in names}
        except ValueError:
            columns = self._in_local_notation(names)
        for name, column in columns.items():
            filled = np.array([bool(cell) for cell in self.cells[name]], dtype=bool)
            limit = np.inf if name == "reward" else largest
            for row in np.flatnonzero(filled & ~(np.abs(column) < limit)).tolist():
                raise self.error(row, name, "is not a believable number")
        return columns

    def error(self, row: int, name: str, problem: str) -> InputError:
        cell = self.cells[name][row]
        return InputError(f"{self.path}, line {self.lines[row]}: {name} '{cell}' {problem}")

    def _in_local_notation(self, names: Collection[str]) -> dict[str, Array]:
        cells = {name: [c.translate(_TYPOGRAPHY) for c in self.cells[name]] for name in names}

        def misfits(decimal: str) -> list[tuple[int, str]]:
            fits = _NOTATIONS[decimal][0].fullmatch
            return [(r, n) for n in names for r, c in enumerate(cells[n]) if c and not fits(c)]

        wrong = {decimal: misfits(decimal) for decimal in _NOTATIONS}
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
        return {name: self._floats([c.translate(plain) for c in cells[name]]) for name in names}

    @staticmethod
    def _floats(cells: list[str]) -> Array:
        return np.array([float(cell or "nan") for cell in cells])

    def _text(self) -> str:
        try:
            if self.path.stat().st_size > MAX_TABLE_BYTES:
                raise InputError(f"{self.path} is larger than {MAX_TABLE_BYTES:,} bytes")
            return self.path.read_text(encoding="utf-8-sig")
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from error
        except UnicodeDecodeError:
            raise InputError(f"{self.path} is not UTF-8 text: save it as 'CSV UTF-8'") from None

    def _rows(self, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
        """Each with the line on which it starts."""
        self._last_line = 0
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                line, self._last_line = self._last_line + 1, reader.line_num
                yield line, [cell.strip() for cell in cells]
        except csv.Error as error:
            cause = "a quote is never closed" if reader.line_num > self._last_line + 1 else error
            raise InputError(f"{self.path}, line {self._last_line + 1}: {cause}") from error

    def _find_header(self, text: str, required: Sequence[str]) -> tuple[str, int]:
        """The delimiter, and the header's line."""
        fewest_missing = list(required)
        for delimiter in _DELIMITERS:
            for line, cells in islice(self._rows(text, delimiter), _HEADER_WITHIN):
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
