"""The results as Markdown, written between the markers of the docs page."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from benchmarks.peers.arenas import SPEED_UP
from benchmarks.peers.standings import Curve, Standings

LIMIT_MARGIN = 0.15
HOLDS = {True: "yes", False: "**no**", None: "does not apply"}


def write_tables(page: Path, standings: Sequence[Standings]) -> None:
    blocks = {plant.arena.name: _results(plant) for plant in standings}
    verdicts = [row for plant in standings for row in _verdicts(plant)]
    blocks["targets"] = _table(("Target", "Measured", "Holds"), verdicts)
    text = page.read_text(encoding="utf-8")
    for name, block in blocks.items():
        before, _, after = re.split(f"(?s)<!-- {name} -->(.*)<!-- /{name} -->", text)
        text = f"{before}<!-- {name} -->\n{block}\n<!-- /{name} -->{after}"
    page.write_text(text, encoding="utf-8")


def _results(plant: Standings) -> str:
    early = plant.arena.early_steps

    def row(curve: Curve) -> tuple[str, ...]:
        finals, early_mean = curve.returns[:, -1], curve.mean[curve.steps == early]
        return (
            curve.name,
            "; ".join(f"{failures:,.0f}" for failures in curve.failures[:, -1]),
            f"{curve.evaluation_failures.sum():.0f}",
            f"{early_mean[0]:,.0f}" if len(early_mean) else "",
            f"{curve.final:,.0f}",
            "; ".join(f"{final:,.0f}" for final in finals),
            f"{curve.returns.max(axis=1).mean():,.0f}" if len(early_mean) else "",
            f"{curve.cpu_sec:.0f}",
        )

    heads = (
        "Contender",
        "Failures while learning, by seed",
        "Failed evaluations",
        f"Return at {early:,} steps",
        "Final return",
        "Final return, by seed",
        "Best checkpoint",
        "CPU s",
    )
    curves = (plant.teacher, *plant.peers, plant.ours, plant.limit)
    return _table(heads, (row(curve) for curve in curves if curve))


def _verdicts(plant: Standings) -> Iterator[tuple[str, str, str]]:
    ours, peer = plant.ours, plant.best_peer

    def verdict(target: str, measured: str, holds: bool | None) -> tuple[str, str, str]:
        return f"{plant.arena.name.capitalize()}: {target}", measured, HOLDS[holds]

    failures = ours.failures[:, -1].sum() + ours.evaluation_failures.sum()
    yield verdict("no failure", f"{failures:.0f} in {len(ours.returns)} runs", failures == 0)

    our_steps, peer_steps = ours.steps_to_hold(peer.final), peer.steps_to_hold(peer.final)
    assert peer_steps is not None
    reached = f"we hold it from {our_steps:,}" if our_steps else f"we end at {ours.final:,.0f}"
    yield verdict(
        "the best peer's final return in a tenth of its plant time",
        f"{peer.name} reaches {peer.final:,.0f} in {peer_steps:,} steps; {reached}",
        our_steps is not None and SPEED_UP * our_steps <= peer_steps,
    )
    if plant.limit:
        cost, peer_cost, limit = -ours.final, -peer.final, -plant.limit.final
        yield verdict(
            f"final cost within {LIMIT_MARGIN:.0%} of the limit",
            f"{cost:,.0f} against {limit:,.0f}: {cost / limit - 1:.1%} above",
            cost <= (1 + LIMIT_MARGIN) * limit,
        )
        forbidden = peer_cost / 2 < limit
        half = f"the limit {'forbids' if forbidden else 'allows'} half, {peer_cost / 2:,.0f}"
        yield verdict(
            "final cost at most half the best peer's, unless the limit forbids it",
            f"{cost / peer_cost:.2f} of {peer_cost:,.0f}; {half}",
            None if forbidden else cost <= peer_cost / 2,
        )


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (heads, ["---"] * len(heads), *rows))
