"""Make the runs that are not on file, then renew the tables and the plot of docs/peers.md.

Run it from the repository's root: python -m benchmarks.peers
"""

import argparse
from pathlib import Path

from benchmarks.peers import contest
from benchmarks.peers.arenas import ARENAS
from benchmarks.peers.ledger import Ledger
from benchmarks.peers.plot import draw
from benchmarks.peers.standings import Standings
from benchmarks.peers.tables import write_tables

ROOT = Path(__file__).resolve().parents[2]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("--again", metavar="NAME", help="forget this contender's runs first")
    again = parser.parse_args().again

    results = Ledger(ROOT / "benchmarks/results/peers.csv")
    trials = Ledger(ROOT / "benchmarks/results/peers_search.csv")
    if again:
        results.forget(again)
    peers = []
    for arena in ARENAS.values():
        contest.run_references(arena, results)
        contest.run_ours(arena, results)
        peers += contest.tuned_peers(arena, trials)
    contest.run_peers(peers, results)

    standings = [Standings(arena, results.read()) for arena in ARENAS.values()]
    write_tables(ROOT / "docs/peers.md", standings)
    draw(ROOT / "docs/images/peers.png", standings)


if __name__ == "__main__":
    main()
