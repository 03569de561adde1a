"""The peers' results on the suite beside ours, which are the suite's own rows."""

from statistics import median
from typing import NamedTuple

from benchmarks.ledger import RESULTS, saved_rows, table
from benchmarks.peers.arenas import SEEDS
from benchmarks.peers.ledger import Ledger, Run

RUNS = Ledger(RESULTS / "peers_suite.csv")
PLANTS = ("arm", "car", "quad", "heater")
EPISODES = (30, 150)
RESIDUALS = ("SAC", "CrossQ")
RETUNINGS = {"gains on fixed episodes": True, "gains on new episodes": False}


class Cell(NamedTuple):
    costs: dict[int, float]  # Deployed, by seed.
    failures: int  # While learning and deployed, in all seeds.

    @property
    def cost(self) -> float:
        return median(self.costs.values())

    def __str__(self) -> str:
        failures = f" ({self.failures})" if self.failures else ""
        return figure(self.cost) + "†" * (len(SEEDS) - len(self.costs)) + failures


def contender(peer: str, episodes: int) -> str:
    return f"{peer} after {episodes}"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.2g}"


def comparison() -> str:
    """A cell has a dagger for each seed that is not on file."""
    return table([_line(plant, episodes) for plant in PLANTS for episodes in EPISODES])


def _line(plant: str, episodes: int) -> dict[str, object]:
    rows = [x for x in saved_rows("suite_learning") if x["case"] == plant and x["seed"] in SEEDS]
    ours = Cell({x["seed"]: -x["deployed"] for x in rows}, int(sum(x["failures"] for x in rows)))
    peers = {peer: _best(plant, episodes, peer) for peer in RESIDUALS}
    peers["Gains"] = _best(plant, episodes, *RETUNINGS)
    least = min((cell.cost for cell in peers.values() if cell), default=None)
    first = episodes == rows[0]["episodes"]
    return {
        "Plant": plant if first else "",
        "Teacher": figure(-rows[0]["teacher"]) if first else "",
        "Episodes": episodes,
        "Guided": ours if first else "",
        **{peer: cell or "not run" for peer, cell in peers.items()},
        "Ratio": figure(ours.cost / least) if least else "",
    }


def _best(plant: str, episodes: int, *variants: str) -> Cell | None:
    results, cells = RUNS.read(), []
    for variant in variants:
        runs = (Run(plant, contender(variant, episodes), seed) for seed in SEEDS)
        if points := {run.seed: results[run].points[0] for run in runs if run in results}:
            costs = {seed: -point.mean_return for seed, point in points.items()}
            failures = sum(x.failures + x.evaluation_failures for x in points.values())
            cells.append(Cell(costs, failures))
    return min(cells, key=lambda cell: cell.cost, default=None)
