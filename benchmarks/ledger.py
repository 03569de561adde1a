"""Suites of runs, each of which is a row of a CSV file in benchmarks/results."""

import argparse
import csv
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

RESULTS = Path(__file__).parent / "results"

Suite = tuple[Callable[[str, int], Mapping[str, Any]], Sequence[tuple[str, int]]]
"""What gives a row for a case and a seed, and the cases and seeds."""


def grid(cases: Iterable[str], seeds: int) -> list[tuple[str, int]]:
    return [(case, seed) for case in cases for seed in range(seeds)]


def saved_rows(name: str) -> list[dict[str, Any]]:
    """With numbers as numbers, in order of seed."""
    path = RESULTS / f"{name}.csv"
    rows = csv.DictReader(path.read_text().splitlines()) if path.exists() else ()
    parsed = [{key: x if key == "case" else float(x) for key, x in row.items()} for row in rows]
    return sorted(parsed, key=lambda row: row["seed"])


def by_case(name: str, suite: Suite) -> dict[str, list[dict[str, Any]]]:
    order = [case for case, _ in suite[1]]
    rows = sorted(saved_rows(name), key=lambda row: order.index(row["case"]))
    return {case: list(group) for case, group in groupby(rows, key=lambda row: row["case"])}


def table(lines: Sequence[Mapping[str, object]]) -> str:
    cells = [lines[0], ["---"] * len(lines[0]), *(line.values() for line in lines)]
    text = "\n".join(f"| {' | '.join(map(str, line))} |" for line in cells)
    return re.sub(r"(?<=\| )-(?=\d)", "−", text)


def main(
    description: str | None, prefix: str, suites: Mapping[str, Suite], report: Callable[[], None]
) -> None:
    """Run what is not on file yet; or with no suite, print the tables."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(suites))
    parser.add_argument("--part", default="1/1", help="I/N: every Nth run, from the Ith")
    arguments = parser.parse_args()
    part, parts = map(int, arguments.part.split("/"))
    for suite in arguments.suites:
        (run, jobs), name = suites[suite], f"{prefix}_{suite}"
        for case, seed in jobs[part - 1 :: parts]:
            if not any((row["case"], row["seed"]) == (case, seed) for row in saved_rows(name)):
                with threadpool_limits(1):
                    figures = {key: f"{x:.6g}" for key, x in run(case, seed).items()}
                _append(RESULTS / f"{name}.csv", {"case": case, "seed": seed} | figures)
    if not arguments.suites:
        report()


def _append(path: Path, row: Mapping[str, object]) -> None:
    with path.open("a") as file:
        writer = csv.DictWriter(file, row, lineterminator="\n")
        if not file.tell():
            writer.writeheader()
        writer.writerow(row)
    print(*row.values(), flush=True)
