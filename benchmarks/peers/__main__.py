"""The guided method against other learners.

python -m benchmarks.peers guided       its runs on the helicopter and business that are not on file
python -m benchmarks.peers baselines    those of SAC and PPO, which need PyTorch
python -m benchmarks.peers suite        those of the peers on four plants of the suite
python -m benchmarks.peers              renew every table of docs/peers.md, and its picture
"""

import argparse
from collections.abc import Sequence

from benchmarks.ledger import RESULTS
from benchmarks.peers import contest
from benchmarks.peers.arenas import ARENAS, SEEDS, Arena
from benchmarks.peers.ledger import Ledger
from benchmarks.peers.plot import draw
from benchmarks.peers.standings import OURS, Standings
from benchmarks.peers.tables import write_tables

DOCS = RESULTS.parents[1] / "docs"


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.peers",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("runs", nargs="?", choices=(OURS, "baselines", "suite"))
    parser.add_argument("--plant", choices=ARENAS, help="run on this plant alone")
    parser.add_argument("--again", action="store_true", help="forget the guided runs first")
    parser.add_argument("--seeds", type=int, default=len(SEEDS), help="how many guided runs")
    parser.add_argument("--early", action="store_true", help="a tenth of the guided runs' steps")
    arguments = parser.parse_args()
    if arguments.again and arguments.runs != OURS:
        parser.error(f"--again goes with {OURS}")
    if arguments.runs == "suite":
        if arguments.plant:
            parser.error("--plant does not go with suite")
        from benchmarks.peers.suite.contest import run  # Imports JAX and the simulators.

        run()
        return

    results = Ledger(RESULTS / "peers.csv")
    arenas = [ARENAS[arguments.plant]] if arguments.plant else list(ARENAS.values())
    if arguments.runs == OURS:
        for arena in arenas:
            if arguments.again:
                results.forget(arena.name, OURS)
            contest.run_references(arena, results)
            budget = arena.hurried() if arguments.early else arena
            contest.run_ours(budget, results, SEEDS[: arguments.seeds])
    elif arguments.runs:
        _run_baselines(arenas, results)
    else:
        standings = [Standings(arena, results.read()) for arena in ARENAS.values()]
        write_tables(DOCS / "peers.md", standings)
        draw(DOCS / "images/peers.png", standings)


def _run_baselines(arenas: Sequence[Arena], results: Ledger) -> None:
    from benchmarks.peers.baseline_runs import run_peers, tuned_peers  # Imports PyTorch.

    trials = Ledger(RESULTS / "peers_search.csv")
    run_peers([peer for arena in arenas for peer in tuned_peers(arena, trials)], results)


if __name__ == "__main__":
    main()
