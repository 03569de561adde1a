"""The plots, each laid out as the paper's figure of that number."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from benchmarks.paper.groups import DECISIONS, Group

_POINTS = 25
_RETURN = "Return of the episodes that did not fail"


def _panels(count: int) -> tuple[Figure, Sequence[Axes]]:
    figure = Figure(figsize=(6.2 * count, 4.6), layout="constrained")
    panels = figure.subplots(1, count, squeeze=False)[0]
    for axes in panels:
        axes.grid(alpha=0.3)
        axes.set_axisbelow(True)
    return figure, panels


def _label(group: Group) -> str:
    return group.name.replace(".0_", "_").removesuffix(".0").replace("_", " ")


def _style(group: Group) -> dict[str, str]:
    return {"color": "black", "linestyle": ":"} if group.name == "teacher" else {}


def _returns(axes: Axes, groups: Sequence[Group], points: int = _POINTS) -> None:
    """Means over the seeds and over runs of episodes."""
    for group in groups:
        episodes = np.arange(group.returns.shape[1])
        spans = np.array_split(episodes, min(points, len(episodes)))
        means = [np.ma.filled(group.returns[:, span].mean(), np.nan) for span in spans]
        middles = [span.mean() + 1 for span in spans]
        if group.name == "teacher":
            axes.axhline(group.returns.mean(), label="teacher", **_style(group))
        else:
            axes.plot(middles, means, marker=".", label=_label(group))
    axes.set(xlabel="Episode", ylabel=_RETURN)
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.legend(fontsize="small")


def _by_episode(axes: Axes, groups: Sequence[Group], series: Callable[[Group], object]) -> None:
    for group in groups:
        episodes = group.column("episode")[0]
        axes.plot(episodes, np.mean(series(group), axis=0), label=_label(group), **_style(group))
    axes.set_xlabel("Episode")
    axes.legend(fontsize="small")


def _failures(axes: Axes, groups: Sequence[Group]) -> None:
    _by_episode(axes, groups, lambda group: group.column("failed").cumsum(axis=1))
    axes.set_ylabel("Failures so far, mean of the seeds")


def _teacher_steps(axes: Axes, groups: Sequence[Group]) -> None:
    _by_episode(axes, groups, lambda group: group.column("teacher_share") * group.column("steps"))
    axes.set(ylabel="Steps by the teacher", ylim=(0, None))


def learning(groups: Sequence[Group]) -> Figure:
    figure, (returns, failures) = _panels(2)
    _returns(returns, groups)
    _failures(failures, groups)
    return figure


def first_step(groups: Sequence[Group]) -> Figure:
    figure, (returns, steps) = _panels(2)
    _returns(returns, groups)
    _teacher_steps(steps, groups)
    return figure


def decisions(groups: Sequence[Group]) -> Figure:
    figure, (bars, steps) = _panels(2)
    counts = np.array([group.decision_counts for group in groups])
    starts = counts.cumsum(axis=1) - counts
    colours = ("tab:green", "gold", "tab:red", "tab:blue")
    for kind, width, left, colour in zip(DECISIONS, counts.T, starts.T, colours, strict=True):
        label = kind.replace("_", " ")
        bars.barh(list(map(_label, groups)), width, left=left, color=colour, label=label)
    bars.set_xlabel("Steps an episode")
    bars.invert_yaxis()
    bars.legend(fontsize="small", loc="lower left")
    _teacher_steps(steps, [group for group in groups if "undisplaced" not in group.name])
    return figure


def failures_and_return(groups: Sequence[Group]) -> Figure:
    """Side by side, as the paper's scatter plot would put most of our points on one spot."""
    figure, (failures, means, curves) = _panels(3)
    labels = list(map(_label, groups))
    counts = [group.column("failed").sum(axis=1).mean() for group in groups]
    failures.bar_label(failures.barh(labels, counts, color="tab:red"), fmt=" %.3g")
    failures.set(xlabel="Failures a run", xlim=(0, 1.15 * max(*counts, 1)))
    means.sharey(failures)
    means.tick_params(labelleft=False)
    for label, group in zip(labels, groups, strict=True):
        seeds = group.returns.mean(axis=1).compressed()
        means.plot(seeds, [label] * len(seeds), "|", color="grey")
        means.plot([seeds.mean()], [label], "o", color="tab:blue")
    means.set_xlabel(f"{_RETURN}: each seed, and their mean")
    means.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    failures.invert_yaxis()
    _returns(curves, [group for group in groups if "undisplaced" not in group.name])
    return figure


def poor_teachers(groups: Sequence[Group]) -> Figure:
    figure, (poor, very_poor, returns) = _panels(3)
    for axes, teacher in ((poor, "poor"), (very_poor, "very_poor")):
        _failures(axes, [group for group in groups if group.settings.teacher == teacher])
        axes.set_title(f"teacher:={teacher}")
    _returns(returns, [group for group in groups if group.settings.teacher == "poor"], 10)
    returns.set_title("teacher:=poor")
    return figure


FIGURES: dict[str, Callable[[Sequence[Group]], Figure]] = {
    "search": learning,
    "full": learning,
    "figure3": first_step,
    "figure5": decisions,
    "figure6": failures_and_return,
    "figure7": poor_teachers,
    "figure8": failures_and_return,
}
