"""What the correction mostly does: a few gains, fitted to its answers in real episodes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided.correction import GuidedPolicy
from prsrl_ros.learning.guided.probe import probed
from prsrl_ros.learning.guided.scales import Scales
from prsrl_ros.learning.ridge import FAINT, LinearFit
from prsrl_ros.learning.standardiser import Standardiser
from prsrl_ros.runs.diagnosis import guided_part
from prsrl_ros.runs.report.run import Run

_MOST_TERMS = 6
_LEAST_WORTH = 0.002  # of the correction's variance, that a term must explain
_ADVICE_WORTH = 0.05  # likewise, for terms of the advice, which mostly repeat the state
_LEAST_STEPS = 30
_EPISODES = 4
_LAGS = 4  # steps


class Term(NamedTuple):
    name: str
    kind: str  # feedback, feedforward, advice, or state if the first two cannot be told apart
    gain: float  # in the action's unit for each of the entry's
    unit: str  # the entry's


class Law(NamedTuple):
    """The correction of one action is about `offset` plus each gain times its entry."""

    action: str
    unit: str
    rms: float
    offset: float
    terms: list[Term]
    explained: float  # of the correction's variance


def laws(run: Run) -> list[Law]:
    """One for each action that was corrected. The largest term comes first."""
    if not (samples := _asked(run) or _flown(run)):
        return []
    (inputs, corrections), spec, size = samples, run.spec, run.problem.task.state_size
    names = [*spec.state_names, *(f"advice for {name}" for name in spec.action_names)]
    units = spec.state_units + spec.action_units
    kinds = _kinds(run) + ["advice"] * len(spec.action_names)
    found = []
    for action, values in enumerate(corrections.T):
        if not (rms := float(np.sqrt(np.mean(values**2)))):
            continue
        chosen, explained = _chosen(inputs[:, :size], values)
        if (both := _chosen(inputs, values))[1] > explained + _ADVICE_WORTH:
            chosen, explained = both
        gains, offset = _fitted(inputs, values, chosen)
        terms = [Term(names[i], kinds[i], gains[i], units[i]) for i in gains]
        name, unit = spec.action_names[action], spec.action_units[action]
        found.append(Law(name, unit, rms, offset, terms, explained))
    return found


def _asked(run: Run) -> tuple[Array, Array] | None:
    """States with their advice, and the deployed corrections there, in the latest logged episodes.

    A test can be as short as one episode, in which unrelated goals move together by chance.
    """
    guided, policy, box = guided_part(run.knowledge), run.deployed, run.problem.task.actions
    if not (guided and isinstance(policy, GuidedPolicy)):
        return None
    log, law = guided.log, policy.correction
    usable = log.valid & log.safe & ~(log.alone | log.recorded | log.stale)
    rows = np.flatnonzero(usable)
    if len(rows) < _LEAST_STEPS:
        return None
    rows = rows[log.episodes[rows] >= np.unique(log.episodes[rows])[-_EPISODES:][0]]
    every = np.arange(len(log.frames))
    corrections = law(log.histories(log.frames, every, len(law.gains)).reshape(len(every), -1))
    states, advice, applied = np.hsplit(log.frames, [log.state_size, -log.action_size])

    # Exploring candidates drove. Take out its answers to actions that it would not have chosen.
    foreign = (applied - np.roll(advice + corrections, 1, axis=0)) * (log.ages > 0)[:, None]
    foreign = log.histories(foreign, rows, _LAGS).reshape(len(rows), -1)
    fit = LinearFit.of(np.hstack([foreign, states[rows]]), corrections[rows], penalty=FAINT)
    own = corrections[rows] - foreign @ fit.slopes[: foreign.shape[1]]
    return np.hstack([states[rows], box.from_unit(advice[rows])]), own * (box.high - box.low) / 2


def _flown(run: Run) -> tuple[Array, Array] | None:
    """The same from the traces, for a policy of any kind."""
    traces = [trace for trace in run.compared.policy if trace.corrections.size]
    if not traces:
        return None
    inputs = np.vstack([np.hstack([trace.states, trace.advice]) for trace in traces])
    corrections = np.vstack([trace.corrections for trace in traces])
    drove = np.isfinite(inputs.sum(axis=1) + corrections.sum(axis=1))
    return (inputs[drove], corrections[drove]) if drove.sum() >= _LEAST_STEPS else None


def _kinds(run: Run) -> list[str]:
    """An entry that the exploration moves is fed back. Any other is a goal or a disturbance."""
    size, guided = len(run.spec.state_names), guided_part(run.knowledge)
    if not (guided and guided.findings and guided.findings.responds):
        return ["state"] * size
    log = guided.log
    moved = probed(log, Scales.of(log).frames(log.frames)).moved
    return ["feedback" if each else "feedforward" for each in moved[:size]]


def _chosen(inputs: Array, values: Array) -> tuple[list[int], float]:
    """Forward selection: the columns, and the share of the variance that they explain."""
    columns, left = Standardiser.of(inputs)(inputs), values - values.mean()
    total, chosen = float(left @ left), list[int]()
    if not total > 1e-18 * (values @ values):
        return [], 1.0
    while len(chosen) < _MOST_TERMS:
        norms = (columns**2).sum(axis=0)
        worth = (left @ columns) ** 2 / np.maximum(norms, 1e-6 * len(left))
        if worth[best := int(worth.argmax())] < _LEAST_WORTH * total:
            break
        chosen.append(best)
        direction = columns[:, best] / np.sqrt(norms[best])
        left = left - direction * (direction @ left)
        columns = columns - np.outer(direction, direction @ columns)
    return chosen, 1 - float(left @ left) / total


def _fitted(inputs: Array, values: Array, chosen: Sequence[int]) -> tuple[dict[int, float], float]:
    if not chosen:
        return {}, float(values.mean())
    fit = LinearFit.of(inputs[:, chosen], values[:, None], penalty=FAINT)
    gains = fit.slopes[:, 0]
    order = np.argsort(-np.abs(gains) * inputs[:, chosen].std(axis=0))
    return {chosen[i]: float(gains[i]) for i in order}, float(fit(np.zeros(len(chosen)))[0])
