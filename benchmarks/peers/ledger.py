"""Finished runs, one row for each evaluation. A run that is on file is not made again."""

import csv
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.peers.arenas import Point


class Run(NamedTuple):
    plant: str
    contender: str
    seed: int


class Result(NamedTuple):
    points: list[Point]
    cpu_sec: int  # Of the whole run, with its plant and its evaluations.


class Ledger:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> dict[Run, Result]:
        runs: dict[Run, Result] = {}
        if self._path.exists():
            _, *rows = csv.reader(self._path.read_text().splitlines())
            for plant, contender, seed, steps, failures, mean_return, failed, cpu_sec in rows:
                point = Point(int(steps), int(failures), float(mean_return), int(failed))
                run = Run(plant, contender, int(seed))
                runs.setdefault(run, Result([], int(cpu_sec))).points.append(point)
        return runs

    def obtain(self, run: Run, make: Callable[[], list[Point]]) -> list[Point]:
        """The run's points, from the file if they are there."""
        if run not in self.read():
            start = time.process_time()
            points = make()
            self._append(run, points, round(time.process_time() - start))
            print(*run, points[-1], flush=True)
        return self.read()[run].points

    def forget(self, plant: str, contender: str) -> None:
        lines = self._path.read_text().splitlines(keepends=True)
        start = f"{plant},{contender},"
        self._path.write_text("".join(line for line in lines if not line.startswith(start)))

    def _append(self, run: Run, points: list[Point], cpu_sec: int) -> None:
        """All rows leave in one write, so two processes can share the file."""
        with self._path.open("a", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            if not file.tell():
                writer.writerow((*Run._fields, *Point._fields, "run_cpu_sec"))
            for point in points:
                rounded = point._replace(mean_return=float(f"{point.mean_return:.6g}"))
                writer.writerow((*run, *rounded, cpu_sec))
