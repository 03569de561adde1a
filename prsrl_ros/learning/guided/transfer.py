"""A correction from another run, rewritten for this run's entries, units and bounds."""

from dataclasses import dataclass, replace

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided.correction import Correction
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.guided.known import Known
from prsrl_ros.learning.ridge import LinearFit
from prsrl_ros.learning.task import Box

_CONTRARY = -0.3  # a correlation


@dataclass(frozen=True, kw_only=True)
class Conversion:
    """An entry here is a factor times one there. A row of zeros is dropped, and a column added."""

    states: Array  # (n there, n here), with at most one factor in each row and each column
    actions: Array  # (m there, m here), likewise, in the plants' units
    there: Box  # the actions' bounds
    here: Box

    def of_actions(self) -> tuple[Array, Array]:
        """The slopes and the offset that take scaled actions from there to here."""
        offset = self.here.to_unit(self.there.from_unit(np.zeros(len(self.actions))) @ self.actions)
        ranges = [box.high - box.low for box in (self.there, self.here)]
        return self.actions * ranges[0][:, None] / ranges[1], offset * self.actions.any(axis=0)

    def of_frames(self) -> tuple[Array, Array]:
        """The same for frames."""
        from scipy.linalg import block_diag

        slopes, offset = self.of_actions()
        unmoved = np.zeros(self.states.shape[1])
        return block_diag(self.states, slopes, slopes), np.r_[unmoved, offset, offset]


@dataclass(frozen=True, kw_only=True)
class Carried:
    """No case and no step of the log comes along: they would vouch for another plant."""

    correction: Correction
    reactions: Array  # (n, m), how the other run's teacher answered a change of the state

    @classmethod
    def of(cls, correction: Correction, log: Log, conversion: Conversion) -> "Carried":
        """From the other run's `log`. A dropped entry is taken to stay at its latest mean."""
        (forth, shift), (scale, _) = conversion.of_frames(), conversion.of_actions()
        back = _inverse(forth)
        usual = np.average(log.frames[log.rows], axis=0, weights=log.weights[log.rows])
        origin = np.where(forth.any(axis=1), -shift @ back, usual)
        return cls(
            correction=Correction(
                gains=back @ correction.gains @ scale,
                offset=(correction.offset + origin @ correction.gains.sum(axis=0)) @ scale,
                start=correction.start @ scale,
                bound=correction.bound @ np.abs(scale),
            ),
            reactions=_inverse(conversion.states) @ LinearFit.of(*_changes(log)).slopes @ scale,
        )

    def contrary(self, log: Log) -> list[int]:
        """The actions in which the teacher of `log` does the opposite of the other run's."""
        states, advice = _changes(log)
        expected = states @ self.reactions
        sizes = np.linalg.norm(expected, axis=0) * np.linalg.norm(advice, axis=0)
        return np.flatnonzero((expected * advice).sum(axis=0) < _CONTRARY * sizes).tolist()

    def within(self, log: Log, most: Array) -> Correction:
        """Bounded by `most` (m,), and by the range that the advice in `log` has covered."""
        n, m = log.state_size, log.action_size
        covered = np.ptp(log.frames[log.rows, n : n + m], axis=0)
        return replace(self.correction, bound=np.min([self.correction.bound, covered, most], 0))

    def allowed_for(self, known: Known) -> Known:
        """The same states, with room in the advice for the work that the correction takes over.

        Otherwise a teacher that has less to do would look like one that is in trouble.
        """
        room = np.r_[np.zeros(len(known.slopes)), self.correction.bound] / known.theta
        return replace(known, cases=replace(known.cases, scales=known.cases.scales + room))


def _inverse(factors: Array) -> Array:
    return np.divide(1, factors, out=np.zeros_like(factors), where=factors != 0).T


def _changes(log: Log) -> tuple[Array, Array]:
    """Of the state and of the advice, in each step."""
    n, m = log.state_size, log.action_size
    changes = log.frames[log.rows + 1] - log.frames[log.rows]
    return changes[:, :n], changes[:, n : n + m]
