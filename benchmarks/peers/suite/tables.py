"""The peers' results on the suite beside ours."""

from benchmarks.ledger import RESULTS
from benchmarks.peers.ledger import Ledger

RUNS = Ledger(RESULTS / "peers_suite.csv")
EPISODES = (30, 150)
RESIDUALS = ("SAC", "CrossQ")
RETUNINGS = {"gains on fixed episodes": True, "gains on new episodes": False}


def contender(peer: str, episodes: int) -> str:
    return f"{peer} after {episodes}"
