"""Which entries of the state are errors, and how large they and the commands' changes were."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.runs.report.run import Run
from prsrl_ros.runs.traces import Trace

_LEAST_SHARE = 0.002  # of the cost
_LEAST_EXPLAINED = 0.5


class Pair(NamedTuple):
    teacher: float | None
    policy: float | None


class Error(NamedTuple):
    name: str
    unit: str
    target: float
    rms: Pair
    peak: Pair


class Roughness(NamedTuple):
    name: str
    unit: str
    rms_change: Pair  # from one step to the next


def error_targets(run: Run) -> dict[int, float]:
    """The entries that the reward punishes, with their targets. Empty if that cannot be told."""
    robot = run.problem.robot
    if robot and (weighted := {i: e.target for i, e in enumerate(robot.state) if e.weight}):
        return weighted
    return dict.fromkeys(_punished([t for t in run.flights if len(t.rewards)]), 0.0)


def _punished(traces: Sequence[Trace]) -> list[int]:
    """Those whose squares, with the actions', explain the cost. Each episode counts alike."""
    from scipy.optimize import nnls

    if sum(len(trace.rewards) for trace in traces) < 20:
        return []
    squares = np.vstack([np.hstack([trace.states, trace.actions]) ** 2 for trace in traces])
    costs = -np.concatenate([trace.rewards for trace in traces])
    sizes = [np.full(len(t.rewards), np.abs(t.rewards).mean() + 1e-300) for t in traces]
    weights = 1 / np.concatenate(sizes)
    weights = (weights / weights.max()) ** 2
    squares -= np.average(squares, 0, weights)
    costs = (costs - np.average(costs, 0, weights)) * np.sqrt(weights)
    squares *= np.sqrt(weights)[:, None]
    if not (total := np.linalg.norm(costs)):
        return []
    squares /= np.linalg.norm(squares, axis=0) + 1e-300
    try:
        shares, left = nnls(squares, costs / total)
    except RuntimeError:  # it did not converge
        return []
    explained = 1 - left**2 >= _LEAST_EXPLAINED
    of_states = shares[: traces[0].states.shape[1]]
    return np.flatnonzero(of_states >= _LEAST_SHARE).tolist() if explained else []


def errors(run: Run) -> list[Error]:
    """If the reward singles out no entries, all of them, measured from zero."""
    targets = error_targets(run) or dict.fromkeys(range(len(run.spec.state_names)), 0.0)
    sides = [[trace.extent for trace in traces] for traces in run.compared]
    return [
        Error(
            run.spec.state_names[entry],
            run.spec.state_units[entry],
            target,
            Pair(*(_rms([np.hypot(x[0, entry] - target, x[1, entry]) for x in s]) for s in sides)),
            Pair(*(_peak([x[2:, entry] - target for x in side]) for side in sides)),
        )
        for entry, target in targets.items()
        if any(sides)
    ]


def roughness(run: Run) -> list[Roughness]:
    sides = [[t.roughness for t in traces if len(t.roughness)] for traces in run.compared]
    named = enumerate(zip(run.spec.action_names, run.spec.action_units, strict=True))
    return [
        Roughness(name, unit, Pair(*(_rms([x[action] for x in side]) for side in sides)))
        for action, (name, unit) in named
        if any(sides)
    ]


def _rms(values: Sequence[float]) -> float | None:
    return float(np.sqrt(np.mean(np.square(values)))) if values else None


def _peak(extremes: Sequence[Array]) -> float | None:
    return float(np.abs(extremes).max()) if extremes else None
