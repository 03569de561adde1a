"""The known region: states that the plant has safely been in, with the advice that it got there."""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.case_base import CaseBase
from prsrl_ros.learning.experience import Array, Indices
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.ridge import LinearFit
from prsrl_ros.learning.standardiser import Standardiser
from prsrl_ros.learning.task import Task

_PROBES = 200  # steps of each episode, whose distances set theta
_GRAIN = 0.2  # spreads; no case is made this near another


@dataclass(frozen=True, kw_only=True)
class Known:
    """A case is a state, followed by the part of the advice that the state does not explain."""

    cases: CaseBase
    slopes: Array  # (n, m), of the advice on the state
    theta: float

    @classmethod
    def empty(cls, task: Task) -> "Known":
        n, m = task.state_size, task.action_size
        return cls(cases=CaseBase.empty(np.ones(n + m), 0), slopes=np.zeros((n, m)), theta=1.0)

    @classmethod
    def of(cls, log: Log, spreads: Array, task: Task, capacity: int) -> "Known":
        """From the log's safe steps. `spreads` are those of a frame."""
        n, m = task.state_size, task.action_size
        usable = log.valid & log.safe & task.soft_limits.contains(log.frames[:, :n])
        if usable.sum() < c.LEAST_RICHNESS * (n + m):
            return cls.empty(task)
        states, advice = np.hsplit(log.frames[usable, : n + m], [n])
        slopes = LinearFit.of(states, advice).slopes
        surprises = advice - states @ slopes
        usual = np.maximum(surprises.std(axis=0), c.LEAST_SURPRISE * spreads[n : n + m])
        points, episodes = np.hstack([states, surprises]), log.episodes[usable]
        own = np.maximum(np.r_[spreads[:n], usual], np.ptp(points, axis=0) / c.RANGE)
        scales = own if task.scales is None else np.r_[task.scales, own[n:]]
        scaled = Standardiser(points.mean(axis=0), scales)(points)
        chosen = _spread_out(scaled, min(capacity, c.MOST_CASES))
        blank = np.zeros(len(chosen))
        cases = CaseBase.empty(scales, 0).extended(points[chosen], np.empty((len(blank), 0)), blank)
        unit = np.median(own[:n] / scales[:n])  # 1, unless the user gave the scales
        theta = max(c.THETA_MARGIN * _usual_reach(scaled, episodes, chosen), c.LEAST_THETA * unit)
        return cls(cases=cases, slopes=slopes, theta=float(theta))

    def nearest(self, state: Array, advice: Array) -> tuple[float, int]:
        return self.cases.nearest(np.concatenate((state, advice - state.dot(self.slopes))))


def _spread_out(points: Array, most: int) -> Indices:
    """Again and again the point that is furthest from those chosen, so that no rare one is lost."""
    columns = np.ascontiguousarray(points.T, dtype=np.float32)
    halves = (columns**2).sum(axis=0) / 2
    gaps = np.full(len(points), np.inf, dtype=np.float32)
    chosen: list[int] = []
    while len(chosen) < most and gaps[index := int(gaps.argmax())] > _GRAIN**2 / 2:
        chosen.append(index)
        np.minimum(gaps, halves + halves[index] - columns[:, index] @ columns, out=gaps)
    return np.sort(chosen)


def _usual_reach(points: Array, episodes: Indices, cases: Indices) -> float:
    """The median, over the latest episodes, of how far each went from the others' cases."""
    from scipy.spatial.distance import cdist

    reaches = []
    for episode in np.unique(episodes)[-2 * c.LATEST_EPISODES :]:
        own, others = points[episodes == episode], points[cases[episodes[cases] != episode]]
        if len(others):
            reaches.append(cdist(own[:: len(own) // _PROBES + 1], others).min(axis=1).max())
    return float(np.median(reaches)) if reaches else 0.0
