"""Each chart of the report. One that the run has no data for is None, or an empty list."""

from collections.abc import Sequence

import numpy as np

from prsrl_ros.learning.experience import Source
from prsrl_ros.learning.supervisor import events
from prsrl_ros.learning.supervisor.events import Event
from prsrl_ros.runs.episode_log import scored
from prsrl_ros.runs.report.explanation import label
from prsrl_ros.runs.report.gate import DISTANCES, gate_curve
from prsrl_ros.runs.report.plot import PERCENT, Axis, Plot, number, thinned
from prsrl_ros.runs.report.run import Run
from prsrl_ros.runs.report.tracking import error_targets
from prsrl_ros.runs.traces import Trace

_LARGE, _HALF, _THIRD, _SMALL = (700, 330), (520, 280), (330, 150), (262, 124)
_MOST_DOTS = 120
_MOST_PANELS = 24
_NEAR_LIMIT = 5  # ranges of an entry; a limit further away would flatten its line
_FAILURE_PANELS = 4
_GATE_BINS = np.linspace(0, 2, 21)
_LEAST_IN_BIN = 5


def learning_curve(run: Run, teacher_return: float | None) -> Plot:
    """The line joins the learner's episodes, from the last one of the teacher's before them."""
    kept = [row for row in scored(run.rows) if not row.failed]
    first = next((index for index, row in enumerate(kept) if row.learner_share), len(kept))
    learned = [row for row in kept if row.learner_share]
    joined = kept[:first][-1:] + learned if learned else kept
    teacher = [] if teacher_return is None else [teacher_return]
    dotted = kept if len(kept) <= _MOST_DOTS else []
    returns = thinned([row.total_reward for row in joined])
    y = Axis(returns, teacher, [row.total_reward for row in dotted], may_be_log=True)
    plot = Plot(_episodes(run), y, _LARGE, x_label="episode")
    plot.posts([row.episode for row in run.rows if row.failed], "failure")
    news = [entry for entry in run.journal if entry.episode and entry.event.is_news]
    for entry in sorted(news[-_MOST_DOTS:], key=lambda entry: event_style(entry.event) != "muted"):
        plot.flag(entry.episode, event_style(entry.event), str(entry))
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
    last = after(run).states if run.flights else points[:0]
    axes = (Axis(points[:, entry], last[:, entry]) for entry in (across, up))
    plot = Plot(next(axes), next(axes), _HALF, _label(run, up), _label(run, across))
    plot.dots(points[:, across], points[:, up], "known faint")
    plot.line(last[:, across], last[:, up], "learner")
    return plot


def before_and_after(run: Run) -> list[Plot]:
    """Each error, or else each entry, under the teacher and under the policy, with near limits."""
    sides = zip(("teacher", "learner"), run.compared, strict=True)
    shown = {style: traces[-1] for style, traces in sides if traces}
    times = {style: trace.steps * run.spec.period_sec for style, trace in shown.items()}
    entries = list(error_targets(run) or range(len(run.spec.state_names))) if shown else []
    limits, plots = run.problem.task.limits, []
    for entry in entries[:_MOST_PANELS]:
        values = {style: trace.states[:, entry] for style, trace in shown.items()}
        both = np.concatenate(list(values.values()))
        ends = [end for end in (limits.low[entry], limits.high[entry]) if np.isfinite(end)]
        near = [end for end in ends if abs(end - both.mean()) < _NEAR_LIMIT * np.ptp(both)]
        title = _label(run, entry)
        if len(near) < len(ends):
            title += f", limits {number(limits.low[entry])} to {number(limits.high[entry])}"
        plot = Plot(Axis(0, *times.values(), margin=0), Axis(both, near), _SMALL, title)
        for limit in near:
            plot.level(limit, "failure dashed", f"the limit, {number(limit)}")
        for style in sorted(shown, key=lambda style: -values[style].std()):  # calm on top
            plot.line(times[style], values[style], style)
        plots.append(plot)
    return plots


def commands(run: Run) -> list[Plot]:
    """The advice and its correction in the policy's episode, or else the whole action."""
    if not (traces := run.compared.policy):
        return []
    trace, plots = traces[-1], []
    times = trace.steps * run.spec.period_sec
    lines = {"ink": trace.actions}
    if np.isfinite(trace.corrections).any():
        corrections = np.where(np.isnan(trace.advice), np.nan, np.nan_to_num(trace.corrections))
        lines = {"teacher": trace.advice, "learner": corrections}
    for action in range(len(run.spec.action_names))[:_MOST_PANELS]:
        y = Axis(*(values[:, action] for values in lines.values()))
        title = _label(run, len(run.spec.state_names) + action)
        plots.append(Plot(Axis(0, times, margin=0), y, _SMALL, title))
        for style, values in lines.items():
            plots[-1].line(times, values[:, action], style)
    return plots


def before_failure(run: Run, trace: Trace) -> list[Plot]:
    """The entries that broke a limit, then those near one, then those furthest from habit."""
    limits, end = run.problem.task.limits, trace.states[-1]
    usual = np.vstack([flight.states for flight in run.flights] or [trace.states])
    strayed = end - usual.mean(axis=0)
    oddness = np.abs(strayed) / (usual.std(axis=0) + 1e-12)
    ahead = np.where(strayed < 0, limits.low, limits.high)
    near = np.sign(strayed) * (ahead - end) < np.abs(strayed)  # over halfway to its limit
    broken = (end < limits.low) | (end > limits.high)
    ahead = np.where(broken, np.where(end < limits.low, limits.low, limits.high), ahead)
    near |= broken
    times = (trace.steps - trace.steps[-1]) * run.spec.period_sec
    plots = []
    for entry in np.lexsort((-oddness, ~near, ~broken))[:_FAILURE_PANELS].tolist():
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


def after(run: Run) -> Trace:
    """The episode that shows the policy, or else the last."""
    return (run.compared.policy or run.flights)[-1]


def event_style(event: Event) -> str:
    if event.kind == events.FAILURE:
        return "failure"
    return "known" if event.is_warning else "learner" if event.kind == events.PROVED else "muted"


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
    return label(name, unit)
