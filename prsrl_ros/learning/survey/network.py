"""The small neural network that evolution works on."""

from dataclasses import dataclass, replace

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.standardiser import Standardiser

_HIDDEN = 8
_RIDGE = 1e-3, 1e-1  # for the direct weights and for the hidden units'
_SLOPE_SHARE = 0.1  # of a mutation's size


@dataclass(frozen=True, kw_only=True)
class Network:
    """One layer of tanh units, and direct links from the standardised state to the action."""

    centre: Array  # (n,)
    spread: Array  # (n,)
    hidden: Array  # (n, H)
    output: Array  # (1 + n + H, m)

    def actions(self, states: Array) -> Array:
        """The actions for `states` (..., n)."""
        return (self.output[0] + self.units(states) @ self.output[1:]).clip(-1, 1)

    def units(self, states: Array) -> Array:
        inputs = (states - self.centre) / self.spread
        return np.concatenate([inputs, np.tanh(inputs @ self.hidden)], axis=-1)

    def same_as(self, other: "Network") -> bool:
        return np.array_equal(self.output, other.output)

    def crossed(self, other: "Network", rng: np.random.Generator) -> "Network":
        """A random point between two networks."""
        share = rng.random()
        return replace(
            self,
            hidden=self.hidden + share * (other.hidden - self.hidden),
            output=self.output + share * (other.output - self.output),
        )

    def mutated(self, size: float, rng: np.random.Generator) -> "Network":
        """Move each action by about `size` on the teacher's states.

        Most of that comes from the biases. Other weights change far less, as an input that
        hardly moved under the teacher can grow large.
        """
        change = size * rng.normal(size=self.output.shape)
        change[1:] *= _SLOPE_SHARE / np.sqrt(len(change) - 1)
        hidden = self.hidden + size * rng.normal(size=self.hidden.shape)
        return replace(self, hidden=hidden, output=self.output + change)


def clone(states: Array, actions: Array, count: int, rng: np.random.Generator) -> list[Network]:
    """Fit `count` networks to the teacher's steps, each to its own resample of them."""
    size = states.shape[1]
    blank = Network(
        centre=states.mean(axis=0),
        spread=Standardiser.of(states).spread,
        hidden=rng.normal(size=(size, _HIDDEN)) / np.sqrt(size),
        output=np.empty(0),
    )
    units = np.column_stack([np.ones(len(states)), blank.units(states)])
    ridge = len(states) * np.diag(np.repeat(_RIDGE, [1 + size, _HIDDEN]))
    networks = []
    for weights in rng.exponential(size=(count, len(states))):
        weighted = units.T * weights
        output = np.linalg.solve(weighted @ units + ridge, weighted @ actions)
        networks.append(replace(blank, output=output))
    return networks
