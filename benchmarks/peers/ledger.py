"""Finished runs, one row for each evaluation. A run that is on file is not made again."""

import csv
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.peers.arenas import Point


class Run(NamedTuple):
    plant: str
    contender: str
    seed: int


class Ledger:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> dict[Run, list[Point]]:
        runs = defaultdict(list)
        if self._path.exists():
            _, *rows = csv.reader(self._path.read_text().splitlines())
            for plant, contender, seed, steps, failures, mean_return, failed, _cpu_sec in rows:
                point = Point(int(steps), int(failures), float(mean_return), int(failed))
                runs[Run(plant, contender, int(seed))].append(point)
        return dict(runs)

    def obtain(self, run: Run, make: Callable[[], list[Point]]) -> list[Point]:
        """The run's points, from the file if they are there."""
        if run not in self.read():
            start = time.process_time()
            points = make()
            self._append(run, points, round(time.process_time() - start))
            print(*run, points[-1], flush=True)
        return self.read()[run]

    def _append(self, run: Run, points: list[Point], cpu_sec: int) -> None:
        """All rows leave in one write, so two processes can share the file."""
        with self._path.open("a", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            if not file.tell():
                writer.writerow((*Run._fields, *Point._fields, "run_cpu_sec"))
            for point in points:
                rounded = point._replace(mean_return=round(point.mean_return, 1))
                writer.writerow((*run, *rounded, cpu_sec))
