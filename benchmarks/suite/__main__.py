"""The guided method with its defaults on the suite's plants, told only the action bounds.

pip install -r benchmarks/suite/requirements.txt && pip install --no-deps rotorpy==3.0.0
python -m benchmarks.suite SUITE... [--part I/N]    run what is not on file yet
python -m benchmarks.suite                          print the tables of docs/results.md
"""

import logging
from collections import Counter
from statistics import fmean, median

from benchmarks import ledger
from benchmarks.ledger import by_case, grid, saved_rows, table
from benchmarks.suite import trials
from benchmarks.suite.false_proofs import COSTS, false_proofs
from benchmarks.suite.flying import harms
from benchmarks.suite.held_out import HELD_OUT
from benchmarks.suite.plants import PLANTS
from benchmarks.suite.wide import wide_update

ABLATED = [f"{plant}/{part}" for part in trials.ABLATIONS for plant in ("car", "base", "oven")]
SUITES: dict[str, ledger.Suite] = {
    "learning": (trials.learning, grid(PLANTS, 5)),
    "held_out": (trials.learning, grid(HELD_OUT, 5)),
    "long": (trials.long_run, grid(["arm", "base"], 3)),
    "change": (trials.change, grid(["arm"], 2)),
    "useless": (false_proofs, grid(COSTS, 1)),
    "ablation": (trials.ablation, grid(ABLATED, 2)),
    "time": (trials.update_time, grid(["arm"], 1)),
    "wide": (wide_update, grid(["256"], 1)),
}


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def harmed(rows: list[dict]) -> str:
    counts = Counter(harm for row in rows for harm in harms(row))
    return ", ".join(f"{harm} {count}" for harm, count in counts.items()) or "none"


def learned(case: str, rows: list[dict]) -> dict[str, object]:
    deployed = [row["deployed"] for row in rows]
    failures = (sum(row[name] for row in rows) for name in ("failures", "teacher_failures"))
    return {
        "plant": case,
        "episodes": f"{rows[0]['episodes']:.0f}",
        "teacher": figure(rows[0]["teacher"]),
        "median": figure(median(deployed)),
        "worst seed": figure(min(deployed)),
        "runs that gain": sum(row["deployed"] > row["teacher"] for row in rows),
        "roughest": f"{max(row['roughness_ratio'] for row in rows):.1f}",
        "failures (teacher's)": "{:.0f} ({:.0f})".format(*failures),
        "runs with harm": harmed(rows),
    }


def ablated(part: str) -> dict[str, object]:
    rows = [row for row in saved_rows("suite_ablation") if row["case"].endswith(f"/{part}")]
    return {
        "without": part,
        "failures": f"{sum(row['failures'] for row in rows):.0f}",
        "mean cost": f"{fmean(x['while_learning'] / x['teacher_meanwhile'] for x in rows):.2f}",
        "worst episode": f"{max(x['worst_episode'] / x['teacher_worst'] for x in rows):.2f}",
        "runs with harm": harmed(rows),
    }


def report() -> None:
    for suite in filter(lambda suite: saved_rows(f"suite_{suite}"), SUITES):
        groups = by_case(f"suite_{suite}", SUITES[suite])
        if suite in ("learning", "held_out"):
            lines = [learned(*group) for group in groups.items()]
        elif suite == "ablation":
            lines = [ablated(part) for part in trials.ABLATIONS]
        else:
            rows = (row for group in groups.values() for row in group)
            lines = [{k: x if k == "case" else figure(x) for k, x in row.items()} for row in rows]
        print(f"{suite}\n\n{table(lines)}\n")


if __name__ == "__main__":
    logging.disable()
    ledger.main(__doc__, "suite", SUITES, report)
