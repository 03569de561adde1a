"""The stand-in base learns for three minutes, with and without "slow down near an obstacle".

python -m benchmarks.rules base     # runs what is not on file
python -m benchmarks.rules          # prints the table
"""

import tempfile
from pathlib import Path

from benchmarks import graph_lab, ledger  # noqa: F401 (graph_lab finds the tests' helpers)

# isort: split
from ruled_base import RULE, SLOW, speeds_near_people

CASES = {"with the rule": RULE, "without": {}}


def run(case: str, seed: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        flown, speeds = speeds_near_people(Path(folder), seed, 180, rules=CASES[case])
    return {
        "commands_near": len(speeds),
        "too_fast": sum(speed > SLOW for speed in speeds),
        "failures": sum(row.failed for row in flown.checkpoint.rows),
    }


SUITES = {"base": (run, ledger.grid(CASES, 5))}


def report() -> None:
    lines = [
        {"case": case} | {key: int(sum(row[key] for row in rows)) for key in list(rows[0])[2:]}
        for case, rows in ledger.by_case("rules_base", SUITES["base"]).items()
    ]
    print(ledger.table(lines))


if __name__ == "__main__":
    ledger.main(__doc__, "rules", SUITES, report)
