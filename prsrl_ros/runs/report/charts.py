"""Each chart of the report. One that the run has no data for is None, or an empty list."""

from collections.abc import Sequence

import numpy as np

from prsrl_ros.learning.experience import Source
from prsrl_ros.runs.episode_log import scored
from prsrl_ros.runs.report.gate import DISTANCES, gate_curve
from prsrl_ros.runs.report.plot import PERCENT, Axis, Plot, number, thinned
from prsrl_ros.runs.report.run import Run
from prsrl_ros.runs.traces import Trace

_LARGE, _HALF, _THIRD, _SMALL = (700, 330), (520, 280), (330, 150), (262, 124)
_MOST_DOTS = 120
_MOST_PANELS = 24
_FAILURE_PANELS = 4
_GATE_BINS = np.linspace(0, 2, 21)
_LEAST_IN_BIN = 5


def learning_curve(run: Run) -> Plot:
    """The line joins the learner's episodes, from the last one of the teacher's before them."""
    kept = [row for row in scored(run.rows) if not row.failed]
    first = next((index for index, row in enumerate(kept) if row.learner_share), len(kept))
    learned = [row for row in kept if row.learner_share]
    joined = kept[:first][-1:] + learned if learned else kept
    teacher = [] if run.teacher_return is None else [run.teacher_return]
    dotted = kept if len(kept) <= _MOST_DOTS else []
    returns = thinned([row.total_reward for row in joined])
    y = Axis(returns, teacher, [row.total_reward for row in dotted], may_be_log=True)
    plot = Plot(_episodes(run), y, _LARGE, x_label="episode")
    plot.posts([row.episode for row in run.rows if row.failed], "failure")
    for level in teacher:
        plot.level(level, "teacher dashed", f"the teacher alone: {number(level)}")
    episodes = thinned([row.episode for row in joined])
    plot.line(episodes, returns, "learner bold" if learned else "teacher bold")
    for row in dotted:
        style = "learner" if row.learner_share else "teacher"
        tip = f"episode {row.episode}: {number(row.total_reward)}"
        plot.dots([row.episode], [row.total_reward], f"{style} large", tip)
    return plot


def teacher_share(run: Run) -> Plot:
    shares = [100 * row.teacher_share for row in run.rows]
    return _by_episode(run, shares, Plot(_episodes(run), PERCENT, _THIRD, y_suffix="%"), "teacher")


def case_count(run: Run) -> Plot:
    counts = [row.cases for row in run.rows]
    plot = Plot(_episodes(run), Axis(counts, 0, 1, margin=0.03, whole=True), _THIRD)
    return _by_episode(run, counts, plot, "known")


def gate(run: Run) -> Plot | None:
    """The curve, where sampled steps lay on it, and how often the teacher really acted."""
    distances = np.concatenate([[], *(trace.distances for trace in run.traces)])
    by_teacher = np.concatenate([[], *(trace.by_teacher for trace in run.traces)])
    known = ~np.isnan(distances)
    distances, by_teacher = distances[known].clip(max=_GATE_BINS[-1]), by_teacher[known]
    curve = gate_curve(run.settings)
    if curve is None and not len(distances):
        return None
    across = Axis(_GATE_BINS, margin=0)
    plot = Plot(across, PERCENT, _HALF, "risk", "distance to the nearest case / θ", "%")
    counts = np.histogram(distances, _GATE_BINS)[0]
    heights = 60 * counts / max(int(counts.max()), 1)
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
    points, scales = np.asarray(points), run.problem.task.scales
    widest = np.argsort(-(points if scales is None else points / scales).std(axis=0), kind="stable")
    across, up = np.resize(widest, 2).tolist()
    last = _after(run).states if run.flights else points[:0]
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
        for style in sorted(shown, key=lambda style: -values[style][:, entry].std()):  # calm on top
            plots[-1].line(times[style], values[style][:, entry], style)
    return plots


def compared_episodes(run: Run) -> tuple[int, int]:
    return run.flights[0].episode, _after(run).episode


def before_failure(run: Run, trace: Trace) -> list[Plot]:
    """The entries that ended furthest out: against their limits, or else against their habit."""
    limits, end = run.problem.task.limits, trace.states[-1]
    usual = np.vstack([flight.states for flight in run.flights] or [trace.states])
    strayed = end - usual.mean(axis=0)
    oddness = np.abs(strayed) / (usual.std(axis=0) + 1e-12)
    ahead = np.where(strayed < 0, limits.low, limits.high)
    near = np.sign(strayed) * (ahead - end) < np.abs(strayed)  # over halfway to its limit
    times = (trace.steps - trace.steps[-1]) * run.spec.period_sec
    plots = []
    for entry in np.lexsort((-oddness, ~near))[:_FAILURE_PANELS].tolist():
        values = trace.states[:, entry]
        shown = [ahead[entry]] if near[entry] else []
        plot = Plot(Axis(times, margin=0.02), Axis(values, shown), _SMALL, _label(run, entry))
        for limit in shown:
            plot.level(limit, "failure dashed", f"the limit, {number(limit)}")
        plot.line(times, values, "muted")
        others = ~np.isin(trace.sources, (Source.TEACHER, Source.LEARNER))
        plot.dots(times[others], values[others], "ink")
        for source in (Source.TEACHER, Source.LEARNER):
            own = trace.sources == source
            plot.dots(times[own], values[own], source.name.lower())
        plots.append(plot)
    return plots


def _after(run: Run) -> Trace:
    """The last episode in which the learner acted, or else the last."""
    acted = [trace for trace in run.flights if (trace.sources == Source.LEARNER).any()]
    return (acted or run.flights)[-1]


def _by_episode(run: Run, values: Sequence[float], plot: Plot, style: str) -> Plot:
    points = thinned([row.episode for row in run.rows]), thinned(values)
    plot.area(*points, style)
    plot.line(*points, f"{style} bold")
    return plot


def _episodes(run: Run) -> Axis:
    return Axis(1, 2, run.rows[-1].episode, margin=0.02, whole=True)


def _label(run: Run, entry: int) -> str:
    """Of an entry of the state, which the actions follow."""
    spec = run.spec
    name = (spec.state_names + spec.action_names)[entry]
    unit = (spec.state_units + spec.action_units)[entry]
    return name if unit in ("", "1") else f"{name} ({unit})"
