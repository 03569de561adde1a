"""Guidance in the blocks world: learn with 3 and 4 blocks, and score every start state of 6.

    python -m benchmarks.blocks guidance controls    # run what is not on file yet
    python -m benchmarks.blocks                      # print the tables

Every method makes the same number of moves, the teacher's included. The controls ask whether
unguided learning does better with other settings, and how far the teacher's traces go alone.
"""

from statistics import mean
from typing import Any

from benchmarks import ledger
from prsrl_ros.settings.resolve import split_arguments
from prsrl_ros.tabular import GUIDANCE, learn_blocks

SEEDS = 20
BUDGETS = {"on": (25, 50, 100, 200, 400), "stack": (25,), "unstack": (25,)}
CONTROLS = (
    "unguided temperature:=0.05",
    "unguided temperature:=1",
    "unguided steps:=4",
    "unguided steps:=50",
    "interleaved trace_every:=1",
)


def run(case: str, seed: int) -> dict[str, float]:
    goal, moves, method, *settings = case.split()
    learned = learn_blocks(method, goal=goal, moves=moves, seed=seed, **split_arguments(settings))
    counts = {"episodes": learned.episodes, "traces": learned.traces}
    return counts | learned.score._asdict() | {"q_tree_solved": learned.q_score.solved}


_CASES = {
    "guidance": [f"{g} {n} {method}" for g in BUDGETS for n in BUDGETS[g] for method in GUIDANCE],
    "controls": [f"on 50 {control}" for control in CONTROLS],
}
SUITES = {name: (run, ledger.grid(cases, SEEDS)) for name, cases in _CASES.items()}


def cell(rows: list[dict[str, Any]]) -> str:
    solved = [100 * row["solved"] for row in rows]
    q_tree = 100 * mean(row["q_tree_solved"] for row in rows)
    return f"{mean(solved):.1f} ({min(solved):.1f}); {q_tree:.0f}"


def report() -> None:
    for name, jobs in SUITES.items():
        lines: dict[tuple[str, str], dict[str, str]] = {}
        for case, rows in ledger.by_case(f"blocks_{name}", jobs).items():
            goal, moves, method = case.split(maxsplit=2)
            lines.setdefault((goal, moves), {"goal": goal, "moves": moves})[method] = cell(rows)
        if lines:
            print(f"\n{name}: mean % solved (worst seed); mean % solved by the Q tree\n")
            print(ledger.table(list(lines.values())))


if __name__ == "__main__":
    ledger.main(__doc__, "blocks", SUITES, report)
