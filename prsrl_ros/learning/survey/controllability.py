"""Gehring and Precup's risk-directed exploration (section 4.2), for continuous actions.

Their actions are finite. Ours are made so: exploration either lowers or raises each entry of the
policy's action, and each of those moves has a controllability in each cell of the state space.
"""

from collections.abc import Sequence

import numpy as np

from prsrl_ros.learning.experience import EMPTY, Array, Episode, Indices, Source
from prsrl_ros.learning.paper.rule import discounted_returns
from prsrl_ros.learning.policy import Policy, Situation, Suggestion
from prsrl_ros.learning.ridge import LinearFit

TYPICAL = -1.0
_STEP_SIZE = 0.1  # α′


def td_errors(episode: Episode, recent: Sequence[Episode], gamma: float) -> Array:
    """δ for each step, under values that are fitted to the `recent` episodes' returns."""
    states = np.vstack([e.states[:-1][e.valid] for e in recent])
    returns = np.concatenate([discounted_returns(e, gamma)[e.valid] for e in recent])
    centre = states.mean(axis=0)

    def features(points: Array) -> Array:
        return np.hstack([points - centre, (points - centre) ** 2])

    values = LinearFit.of(features(states), returns[:, None])(features(episode.states))[:, 0]
    if episode.failed:
        values[-1] = 0.0
    return episode.rewards + gamma * values[1:] - values[:-1]


def explored_moves(episode: Episode, flown: Policy) -> Indices:
    """1 where an action entry was above the policy's own, else 0: shape (T, m)."""
    moves = np.zeros(episode.actions.shape, dtype=np.int64)
    applied, memory, advice = EMPTY, EMPTY, np.nan_to_num(episode.known_advice)
    by_learner = np.append(False, episode.by(Source.LEARNER)).tolist()
    for t, action in enumerate(episode.actions):
        suggestion = flown.suggest(
            Situation(episode.states[t], advice[t], applied, memory, by_learner[t], not t)
        )
        moves[t] = action > suggestion.action
        applied, memory = (action, suggestion.memory) if episode.valid[t] else (EMPTY, EMPTY)
    return moves


def updated(table: Array, episode: Episode, cells: Indices, moves: Indices, errors: Array) -> Array:
    """Equation 13 on `table` (cells, 2, m), for the learner's steps.

    Departure: |δ| is divided by its mean over the episode, so that w suits any reward.
    """
    sizes = np.abs(errors) / (np.abs(errors[episode.valid]).mean() or 1.0)
    table, entries = table.copy(), np.arange(table.shape[2])
    for t in np.flatnonzero(episode.by(Source.LEARNER) & (cells >= 0)):
        taken = cells[t], moves[t], entries
        table[taken] -= _STEP_SIZE * (sizes[t] + table[taken])
    return table


def steered(weight: float, noise: Array, suggestion: Suggestion, rng: np.random.Generator) -> Array:
    """`noise` at the same size, each entry's sign drawn with odds exp(w·C). A large w is greedy."""
    if not len(suggestion.controllability):
        return noise
    lowering, raising = suggestion.controllability.reshape(2, -1)
    upward = rng.logistic(size=len(noise)) < weight * (raising - lowering)
    return np.copysign(noise, upward - 0.5)
