"""A table's column of text, in little more memory than it takes in the file."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice

import numpy as np

from prsrl_ros.learning.experience import Array

_SEPARATOR = "\r"  # which is in no cell, as the file is read with universal newlines


class Column:
    """Cells are kept joined in blocks: an object for each would take ten times the memory."""

    def __init__(self, blocks: Iterable[str] = ()) -> None:
        self._blocks = list(blocks)

    def extend(self, cells: Iterable[str]) -> None:
        """Add one cell or more."""
        self._blocks.append(_SEPARATOR.join(cells))

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(block.split(_SEPARATOR) for block in self._blocks)

    def at(self, row: int) -> str:
        """This takes as long as going through the rows before it."""
        return next(islice(self, row, None))

    def translated(self, table: Mapping[int, int | None]) -> "Column":
        return Column(block.translate(table) for block in self._blocks)

    def floats(self) -> Array:
        """With NaN for an empty cell."""
        return np.fromiter((float(cell or "nan") for cell in self), dtype=np.float64)
