"""The results as Markdown, written between the markers of the docs page."""

import re
from collections.abc import Sequence
from pathlib import Path

from benchmarks.ledger import table
from benchmarks.peers.standings import Curve, Standings
from benchmarks.peers.suite.tables import comparison


def write_tables(page: Path, standings: Sequence[Standings]) -> None:
    blocks = {plant.arena.name: _results(plant) for plant in standings} | {"suite": comparison()}
    text = page.read_text(encoding="utf-8")
    for name, block in blocks.items():
        before, _, after = re.split(f"(?s)<!-- {name} -->(.*)<!-- /{name} -->", text)
        text = f"{before}<!-- {name} -->\n{block}\n<!-- /{name} -->{after}"
    page.write_text(text, encoding="utf-8")


def _results(plant: Standings) -> str:
    """Of an algorithm's residuals, only the scale that ends best."""
    early, late = plant.arena.early_steps, plant.arena.checkpoints[-1]

    def line(curve: Curve) -> dict[str, object]:
        returns = {0: curve.final} | dict(zip(curve.steps, curve.mean, strict=True))
        shown = {
            f"{steps:,} steps": returns.get(steps if curve.steps[-1] else 0)
            for steps in (early, late)
        }
        return {
            "Contender": curve.name,
            **{head: "" if x is None else f"{x:,.0f}" for head, x in shown.items()},
            "Failures": f"{curve.failures[:, -1].sum() + curve.evaluation_failures.sum():,.0f}",
        }

    kinds: dict[str, list[Curve]] = {}
    for peer in plant.peers:
        kinds.setdefault(re.sub(r"[\d.]+", "", peer.name), []).append(peer)
    best = (max(scales, key=lambda peer: peer.final) for scales in kinds.values())
    return table([line(x) for x in (plant.teacher, *best, plant.ours, plant.limit) if x])
