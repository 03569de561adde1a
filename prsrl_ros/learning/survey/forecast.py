"""The model for Geramifard's look-ahead (section 4.1.3.1). He is given one; we learn it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prsrl_ros.learning.experience import EMPTY, Array, Episode, Indices
from prsrl_ros.learning.ridge import LinearFit

_MOST_LEADS = 5
_STEPS_PER_INPUT = 2
_MARGIN = 2.0  # standard deviations of the model's error


@dataclass(frozen=True)
class Forecast:
    """Predicts the change of state from the state and action, for a few lead times.

    Each lead has its own regression, so no error compounds, and the actions in between are
    those that the run has lately been taking.
    """

    changes: tuple[LinearFit, ...] = ()

    @classmethod
    def of(cls, episodes: Sequence[Episode], foresight: int) -> "Forecast":
        fits = []
        for lead in sorted({round(x) for x in np.geomspace(1, foresight, _MOST_LEADS)}):
            runs = [(episode, _unbroken(episode, lead)) for episode in episodes]
            inputs = np.vstack([np.hstack([e.states[t], e.actions[t]]) for e, t in runs])
            changes = np.vstack([e.states[t + lead] - e.states[t] for e, t in runs])
            if len(inputs) > _STEPS_PER_INPUT * inputs.shape[1]:
                fits.append(LinearFit.of(inputs, changes))
        return cls(tuple(fits))

    def envelope(self, state: Array, action: Array) -> Array:
        """Each entry's lowest value to come, then its highest: (2n,), or empty with no model."""
        if not self.changes:
            return EMPTY
        slopes, lowest, highest = self._stacked
        moved = state + np.concatenate([state, action]) @ slopes
        return np.concatenate([(moved + lowest).min(axis=0), (moved + highest).max(axis=0)])

    @cached_property
    def _stacked(self) -> tuple[Array, Array, Array]:
        """Every lead's slopes, and its change at zero input less and plus the margin."""
        offsets = np.array([fit(np.zeros_like(fit.centre)) for fit in self.changes])
        margins = _MARGIN * np.array([fit.error for fit in self.changes])
        return np.array([fit.slopes for fit in self.changes]), offsets - margins, offsets + margins


def _unbroken(episode: Episode, lead: int) -> Indices:
    """The steps from which `lead` transitions follow without a gap."""
    seen = np.cumsum(np.concatenate([[0], episode.valid]))
    return np.flatnonzero(seen[lead:] - seen[:-lead] == lead)
