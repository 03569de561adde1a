"""The model of the plant and of the teacher's reaction: sparse linear fits to histories.

It only has to say how a flight would have departed from its record, so it has no constants, and
entries that we do not move never depart. All of it is in standardised frames.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.experience import Array, Mask
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.fitting import extreme_conditions, robust_weights
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.guided.plant_fit import Whitener, moved_entries, shortlists, tie
from prsrl_ros.learning.guided.probe import Response
from prsrl_ros.learning.guided.teacher_fit import fit_teacher, hidden
from prsrl_ros.learning.ridge import residuals

_TEMPERINGS = 4


@dataclass(frozen=True)
class Model:
    """E members, each giving the next state and advice from a flat history and the action."""

    from_history: Array  # (E, L·k, n + m)
    from_action: Array  # (E, m, n + m)
    moved: Mask  # (n,)

    def kicked(self, steps: int) -> Array:
        """The state's energy (steps, E, m) after a kick on each action, under the teacher alone."""
        *members, size, outputs = self.from_action.shape
        history = np.zeros((*members, size, self.from_history.shape[-2]))
        action, energy = np.broadcast_to(np.eye(size), (*members, size, size)), []
        for _ in range(steps):
            following = history @ self.from_history + action @ self.from_action
            history = np.concatenate([following, action, history[..., : -outputs - size]], axis=-1)
            action = following[..., -size:]
            energy.append((following[..., :-size] ** 2).sum(axis=-1))
        return np.array(energy)


def fit_model(
    log: Log, frames: Array, basis: Array, depth: int, response: Response, rng: np.random.Generator
) -> Model:
    """`basis` (p, L) gives a history's lags, of which the first `depth` are single frames."""
    n, m, length = log.state_size, log.action_size, basis.shape[1]
    states, _, actions = np.split(np.eye(n + 2 * m), [n, n + m], axis=1)
    rows = log.rows[log.ages[log.rows] >= min(depth, log.usual_run // 2)]
    history = log.histories(frames, rows, length).reshape(len(rows), -1)
    change = frames[rows + 1] - frames[rows]

    # In differences between lags, a simple plant needs few slopes.
    lags = np.vstack([basis[:1], basis[:-1] - basis[1:]])

    # The advice is no cause of what the plant does. But what the teacher saw beyond the state
    # foretells it, and is a covariate, or else the actions would get the credit.
    own, pending = np.kron(lags[: depth + 1].T, states), np.kron(basis.T, actions)
    past_states, past_actions = history @ own, history @ pending
    covariates = log.histories(hidden(log, frames, rows, depth), rows, 2).reshape(len(rows), -1)
    inputs = np.hstack([past_states, past_actions, frames[rows + 1, -m:], covariates])
    driving = np.arange(own.shape[1], inputs.shape[1] - 2 * m)
    simplest = np.r_[0:n, (driving[0] if response.delay else driving[-m]) : inputs.shape[1]]

    moved = moved_entries(past_states, change[:, :n], response, log.weights[rows])
    weights = robust_weights(log, rows, residuals(inputs, change[:, :n][:, moved]))
    whitener = Whitener(log, rows, depth, inputs, simplest, weights)
    ties = {j: tie(change[:, :j] * moved[:j], change[:, j]) for j in np.flatnonzero(moved).tolist()}
    listed = shortlists(inputs, change[:, :n], weights, driving)
    plant = {j: whitener.fit(change[:, j], listed[j]) for j in ties if ties[j] is None}
    teacher = fit_teacher(log, frames, rows, derivative=length > 1)

    # Each member is the plant under one extreme condition, with stronger or weaker actuators.
    conditions = extreme_conditions(log, frames[:, :n][:, ~moved])
    slopes = np.zeros((c.MEMBERS, inputs.shape[1], n))
    for j, on_earlier in ties.items():
        if on_earlier is None:
            slopes[..., j] = plant[j].members(conditions, rng)
        else:
            slopes[..., j] = slopes[..., :j] @ on_earlier
    strengths = np.array(c.STRENGTHS)[rng.random((c.MEMBERS, m)).argsort(axis=0)]
    newest = np.eye(history.shape[1], n + m)

    # The teacher's law in velocity form: its change follows from the next state and the last two.
    gains = np.stack([fit.members(conditions, rng) for fit in teacher], axis=-1)
    proportional, derivative, integral = np.split(gains, 3, axis=1)
    same = np.broadcast_to(np.eye(n), (c.MEMBERS, n, n))
    reaction = np.concatenate([same, proportional + derivative + integral], axis=2)

    def model_with(strengths: Array) -> Model:
        scaled = slopes.copy()
        scaled[:, driving] *= np.tile(strengths, len(driving) // m)[..., None]
        by_history = np.hstack([own, pending]) @ scaled[:, : driving[-m]] - newest[:, :n] * ~moved
        from_history = newest + by_history @ reaction
        from_history[:, :n, n:] += integral - derivative
        if length > 1:
            from_history[:, n + 2 * m : 2 * (n + m), n:] += derivative
        return Model(from_history, scaled[:, driving[-m:]] @ reaction, moved)

    return _credible(model_with, strengths, min(c.HORIZONS[0], log.usual_run))


def _credible(model_with: Callable[[Array], Model], strengths: Array, steps: int) -> Model:
    """Temper the `strengths` (E, m) of any member that the teacher could not have flown.

    The record refutes such a member. The step would spend itself on steadying it, with gains that
    upset the real plant.
    """
    nominal = model_with(np.ones_like(strengths)).kicked(steps).sum(axis=0)
    for _ in range(_TEMPERINGS):
        model = model_with(strengths)
        rings = (model.kicked(steps).sum(axis=0) > c.RINGING * nominal).any(axis=1)
        if not rings.any():
            return model
        strengths = np.where(rings[:, None], np.sqrt(strengths), strengths)
    return model_with(strengths)
