"""Each chart of the report. One that the run has no data for is None, or an empty list."""

from collections.abc import Sequence

import numpy as np

from prsrl_ros.learning.experience import Array, Source
from prsrl_ros.runs.report.gate import DISTANCES, gate_curve
from prsrl_ros.runs.report.plot import Axis, Plot, number
from prsrl_ros.runs.report.run import Run
from prsrl_ros.runs.traces import Trace

_WIDE, _LARGE, _HALF, _THIRD, _SMALL = (1080, 360), (700, 330), (520, 280), (330, 130), (262, 124)
_MOST_POINTS = 500
_MOST_DOTS = 120
_MOST_PANELS = 24
_FAILURE_PANELS = 4
_GATE_BINS = np.linspace(0, 2, 21)
_LEAST_IN_BIN = 5
_PERCENT = Axis([0, 100], margin=0.03)


def learning_curve(run: Run) -> Plot:
    kept = [row for row in run.rows if not row.failed]
    episodes, returns = _thinned([r.episode for r in kept], [r.total_reward for r in kept])
    teacher = [] if run.teacher_return is None else [run.teacher_return]
    plot = Plot(_episodes(run), Axis(returns, teacher, may_be_log=True), _LARGE, x_label="episode")
    plot.posts([row.episode for row in run.rows if row.failed], "failure")
    for level in teacher:
        plot.level(level, "teacher dashed", f"the teacher alone: {number(level)}")
    plot.line(episodes, returns, "learner bold")
    for row in kept if len(kept) <= _MOST_DOTS else ():
        style = "teacher" if row.teacher_share == 1 else "learner"
        tip = f"episode {row.episode}: {number(row.total_reward)}"
        plot.dots([row.episode], [row.total_reward], f"{style} large", tip)
    return plot


def teacher_share(run: Run) -> Plot:
    shares = [100 * row.teacher_share for row in run.rows]
    return _by_episode(run, shares, Plot(_episodes(run), _PERCENT, _THIRD, y_suffix="%"), "teacher")


def case_count(run: Run) -> Plot:
    counts = [row.cases for row in run.rows]
    plot = Plot(_episodes(run), Axis(counts, 0, 1, margin=0.03, whole=True), _THIRD)
    return _by_episode(run, counts, plot, "known")


def gate(run: Run) -> Plot | None:
    """The curve, where the latest steps lay on it, and how often the teacher really acted."""
    distances = np.concatenate([[], *(trace.distances for trace in run.traces)])
    by_teacher = np.concatenate([[], *(trace.by_teacher for trace in run.traces)])
    known = ~np.isnan(distances)
    distances, by_teacher = distances[known].clip(max=_GATE_BINS[-1]), by_teacher[known]
    curve = gate_curve(run.settings)
    if curve is None and not len(distances):
        return None
    plot = Plot(Axis(_GATE_BINS, margin=0), _PERCENT, _HALF, "", "distance to the nearest case / θ")
    plot.y_suffix = "%"
    counts = np.histogram(distances, _GATE_BINS)[0]
    heights = 60 * counts / max(counts.max(), 1)
    plot.area(_GATE_BINS.repeat(2)[1:-1], heights.repeat(2), "known")
    if curve is not None:
        plot.line(DISTANCES, 100 * curve, "ink bold")
    taken = np.histogram(distances, _GATE_BINS, weights=by_teacher)[0]
    for index in np.flatnonzero(counts >= _LEAST_IN_BIN):
        tip = f"the teacher took {taken[index]:.0f} of {counts[index]} steps"
        middle = _GATE_BINS[index : index + 2].mean()
        plot.dots([middle], [100 * taken[index] / counts[index]], "teacher large", tip)
    return plot


def known_region(run: Run) -> Plot | None:
    """The cases, or without them the states that were flown, in the two widest entries."""
    points = run.cases if len(run.cases) else [s for t in run.flights for s in t.states[::3]]
    if not len(points):
        return None
    points, scales = np.asarray(points), 1.0 if run.task.scales is None else run.task.scales
    widest = np.argsort(-(points / scales).std(axis=0), kind="stable")
    across, up = np.resize(widest, 2)
    last = run.flights[-1].states if run.flights else points[:0]
    axes = (Axis(points[:, entry], last[:, entry]) for entry in (across, up))
    plot = Plot(next(axes), next(axes), _HALF, _label(run, up), _label(run, across))
    plot.dots(points[:, across], points[:, up], "known faint")
    plot.line(last[:, across], last[:, up], "learner")
    return plot


def before_and_after(run: Run) -> list[Plot]:
    """Each state entry and action, in the first and in the last episode that did not fail."""
    if not run.flights:
        return []
    shown = {"teacher": run.flights[0], "learner": _after(run)}
    if shown["learner"] is shown["teacher"]:
        del shown["learner"]
    times = {style: trace.steps * run.spec.period_sec for style, trace in shown.items()}
    values = {style: np.hstack([trace.states, trace.actions]) for style, trace in shown.items()}
    states, actions = len(run.spec.state_names), len(run.spec.action_names)
    entries = [*range(states)[:_MOST_PANELS], *range(states, states + actions)[:_MOST_PANELS]]
    plots = []
    for entry in entries:
        y = Axis(*(columns[:, entry] for columns in values.values()))
        plots.append(Plot(Axis(0, *times.values(), margin=0), y, _SMALL, _label(run, entry)))
        for style in shown:
            plots[-1].line(times[style], values[style][:, entry], style)
    return plots


def compared_episodes(run: Run) -> tuple[int, int]:
    return run.flights[0].episode, _after(run).episode


def before_failure(run: Run, trace: Trace) -> list[Plot]:
    """The entries that ended furthest out: against their limits, or else against their habit."""
    limits = run.task.limits
    usual = np.vstack([flight.states for flight in run.flights] or [trace.states])
    oddness = np.abs(trace.states[-1] - usual.mean(axis=0)) / (usual.std(axis=0) + 1e-12)
    beyond = (trace.states[-1] < limits.low) | (trace.states[-1] > limits.high)
    times = (trace.steps - trace.steps[-1]) * run.spec.period_sec
    plots = []
    for entry in np.lexsort((-oddness, ~beyond))[:_FAILURE_PANELS]:
        values = trace.states[:, entry]
        plot = Plot(Axis(times, margin=0.02), Axis(values), _SMALL, _label(run, entry))
        for limit in (limits.low[entry], limits.high[entry]):
            if values.min() <= limit <= values.max():
                plot.level(limit, "failure dashed", f"the limit, {number(limit)}")
        plot.line(times, values, "muted")
        others = ~np.isin(trace.sources, (Source.TEACHER, Source.LEARNER))
        plot.dots(times[others], values[others], "ink")
        for source in (Source.TEACHER, Source.LEARNER):
            own = trace.sources == source
            plot.dots(times[own], values[own], source.name.lower())
        plots.append(plot)
    return plots


def compared_returns(runs: Sequence[Run]) -> Plot:
    """Against plant time, as the runs' episodes may differ in length."""
    curves = []
    for run in runs:
        kept = [not row.failed for row in run.rows]
        returns = np.array([row.total_reward for row in run.rows])
        curves.append(_thinned(_minutes(run)[kept], returns[kept]))
    teachers = [run.teacher_return for run in runs if run.teacher_return is not None]
    y = Axis(teachers, *(returns for _, returns in curves), may_be_log=True)
    plot = Plot(_plant_time(runs), y, _WIDE, x_label="minutes of plant time")
    for index, run in enumerate(runs):
        plot.posts(_minutes(run)[[bool(r.failed) for r in run.rows]], f"{colour(index)} dashed")
        plot.line(*curves[index], f"{colour(index)} bold", run.name)
        plot.dots(*(part[-1:] for part in curves[index]), f"{colour(index)} large", run.name)
    return plot


def compared_shares(runs: Sequence[Run]) -> Plot:
    plot = Plot(_plant_time(runs), _PERCENT, (_WIDE[0], 200), "", "minutes of plant time", "%")
    for index, run in enumerate(runs):
        shares = [100 * row.teacher_share for row in run.rows]
        plot.line(*_thinned(_minutes(run), shares), f"{colour(index)} bold", run.name)
    return plot


def colour(index: int) -> str:
    return f"series{index % 8}"


def _after(run: Run) -> Trace:
    """The last episode in which the learner acted, or else the last."""
    acted = [trace for trace in run.flights if (trace.sources == Source.LEARNER).any()]
    return (acted or run.flights)[-1]


def _by_episode(run: Run, values: Sequence[float], plot: Plot, style: str) -> Plot:
    points = _thinned([row.episode for row in run.rows], values)
    plot.area(*points, style)
    plot.line(*points, f"{style} bold")
    return plot


def _episodes(run: Run) -> Axis:
    return Axis(1, 2, run.rows[-1].episode, margin=0.02, whole=True)


def _minutes(run: Run) -> Array:
    return np.cumsum([row.steps for row in run.rows]) * run.spec.period_sec / 60


def _plant_time(runs: Sequence[Run]) -> Axis:
    return Axis(0, [run.plant_sec / 60 for run in runs], margin=0.01)


def _thinned(xs: Sequence[float] | Array, ys: Sequence[float] | Array) -> tuple[Array, Array]:
    """A long series as the means of equal stretches."""
    stretch = np.arange(len(xs)) // max(-(-len(xs) // _MOST_POINTS), 1)
    counts = np.bincount(stretch)
    return np.bincount(stretch, xs) / counts, np.bincount(stretch, ys) / counts


def _label(run: Run, entry: int) -> str:
    """Of an entry of the state, which the actions follow."""
    spec = run.spec
    name = (spec.state_names + spec.action_names)[entry]
    unit = (spec.state_units + spec.action_units)[entry]
    return name if unit in ("", "1") else f"{name} ({unit})"
