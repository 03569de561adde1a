"""The tables of docs/results.md, from the files that benchmarks/learning.py wrote."""

import itertools
import statistics

from learning import saved_rows

# Mean returns over 6000 steps of the neural controllers evolved for each wind by Koppejan and
# Whiteson's method. That for 2009/0 leaves out one bad episode of fifty.
EVOLVED = {
    "2008": (-167, -148, -93, -130, -162, -121, -141, -117, -137, -110),
    "2009": (-188, -232, -162, -158, -238, -215, -176, -207, -303, -225),
}


def numbers(rows, column):
    return [float(row[column]) for row in rows]


def mean(rows, column, digits=0):
    return f"{statistics.fmean(numbers(rows, column)):,.{digits}f}"


def span(values, digits=0):
    return f"{min(values):,.{digits}f} to {max(values):,.{digits}f}"


def outcome(rows, digits=0):
    failures = sum(numbers(rows, "failures") + numbers(rows, "evaluated_failures"))
    return {
        "runs": len(rows),
        "failures": f"{failures:.0f}",
        "mean return": mean(rows, "evaluated", digits),
        "range": span(numbers(rows, "evaluated"), digits),
    }


def with_evolved(rows):
    year, index = rows[0]["case"].split("/")
    return outcome(rows) | {"evolved controller": EVOLVED[year][int(index)]}


def with_teacher(rows, digits=0):
    return outcome(rows, digits) | {
        "teacher's return": mean(rows, "teacher", digits),
        "teacher's failures": f"{sum(numbers(rows, 'teacher_failures')):.0f}",
    }


def with_shortfall(rows):
    curves = [list(map(float, row["curve"].split())) for row in rows]
    shortfalls = [100 * (curve[-1] / max(curve) - 1) for curve in curves]
    return outcome(rows) | {"final below best, %": span(shortfalls, 1)}


def with_halfway(rows):
    halfway = statistics.fmean(float(row["curve"].split()[0]) for row in rows)
    return with_teacher(rows) | {"after 50 episodes": f"{halfway:,.0f}"}


COLUMNS = {
    "winds": with_evolved,
    "long": with_shortfall,
    "random": outcome,
    "poor": with_teacher,
    "business": with_halfway,
    "bare": outcome,
    "gym": lambda rows: with_teacher(rows, 1),
}


def table(suite):
    rows = sorted(saved_rows(suite), key=lambda row: row["case"])
    groups = itertools.groupby(rows, key=lambda row: row["case"])
    lines = [{"case": case} | COLUMNS[suite](list(group)) for case, group in groups]
    cells = [lines[0], ["---"] * len(lines[0]), *(line.values() for line in lines)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in cells)


if __name__ == "__main__":
    for suite in filter(saved_rows, COLUMNS):
        print(f"{suite}\n\n{table(suite)}\n")
