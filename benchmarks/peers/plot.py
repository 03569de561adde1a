"""Return and failures against plant time, one column for each plant."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

from benchmarks.peers.arenas import HELICOPTER
from benchmarks.peers.standings import Curve, Standings

SHADES = {"PPO": "Blues", "SAC": "Oranges"}


def draw(path: Path, standings: Sequence[Standings]) -> None:
    figure = Figure(figsize=(12, 8.5), layout="constrained")
    columns = figure.subplots(2, len(standings), sharex="col", height_ratios=(3, 2)).T
    for plant, (returns, failures) in zip(standings, columns, strict=True):
        _draw_plant(plant, returns, failures)
    figure.savefig(path, dpi=90)


def _draw_plant(plant: Standings, returns: Axes, failures: Axes) -> None:
    flies = plant.arena is HELICOPTER
    sign, steps_per_unit = (-1, 600) if flies else (1, 4)

    def line(curve: Curve, **style: object) -> None:
        time = curve.steps / steps_per_unit
        returns.plot(time, sign * curve.mean, **style)
        failures.plot(time, curve.failures.mean(axis=0), label=curve.name, **style)

    for algorithm, shades in SHADES.items():
        family = [peer for peer in plant.peers if peer.name.startswith(algorithm)]
        colours = iter(colormaps[shades](np.linspace(0.3, 0.9, len(plant.arena.scales))))
        for peer in family:
            if peer.name.endswith("plain"):
                line(peer, color=colormaps[shades](0.8), linestyle="--")
            elif peer.name.endswith("hurried"):
                line(peer, color="purple", marker="s", markersize=4)
            else:
                line(peer, color=next(colours))
    line(plant.ours, color="green", linewidth=3, marker="o")
    for reference in filter(None, (plant.teacher, plant.limit)):
        level = sign * reference.final
        returns.axhline(level, color="black", linestyle=":")
        returns.text(
            0.01,
            level,
            reference.name,
            transform=returns.get_yaxis_transform(),
            ha="left",
            va="top",
        )

    if flies:
        returns.set(yscale="log", ylim=(100, 3e5), ylabel="Cost of 6,000 steps (lower is better)")
        returns.set_title("Helicopter, wind 2009/1")
    else:
        returns.set(ylabel="Profit of 52 quarters, k€ (higher is better)", title="Business")
    failures.set_yscale("symlog", linthresh=1)
    failures.set(ylim=(-0.2, None), ylabel="Failures so far, mean of the seeds")
    failures.set(xscale="log", xlabel=f"Plant time, {'minutes' if flies else 'years'}")
    failures.set_xticks(np.array(plant.arena.checkpoints) / steps_per_unit)
    failures.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_locator=NullLocator())
    failures.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=3, fontsize="small")
    for axes in (returns, failures):
        axes.grid(alpha=0.3)
