"""Changes of the gains that should improve the replay, inside a trust region."""

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided.history import advanced
from prsrl_ros.learning.guided.model import reward_inputs
from prsrl_ros.learning.guided.regions import Regions
from prsrl_ros.learning.guided.regression import feature_moments, regress
from prsrl_ros.learning.guided.replay import Flights, Replay
from prsrl_ros.learning.guided.smooth_replay import SmoothReplay

_DOUBT = 0.4  # turns the variance between the models into that of their mean
_OUTLIER = 3.0  # times the median stretch's gradient
_TAIL = 5  # the last fifth of a stretch sees too little of what its actions cause
_FEWEST = 20  # steps in a region, for its gains to change
_EXACT = 2e-3  # of an entry's change
_RIDGE = 0.02
_DAMPINGS = np.logspace(-4, 4, 65)


def shift(gains: Array, flight: Flights, replay: Replay, radius: float) -> Array:
    """A change (J, m, d) that moves each action uphill by `radius`, or less if that is in doubt."""
    slopes, _, weights = _samples(gains, flight, replay)
    gradients = weights.swapaxes(1, 2) @ slopes
    mean, doubt = gradients.mean(axis=0), _DOUBT * gradients.var(axis=0, ddof=1)
    change = np.zeros_like(gains)
    change[..., 0] = radius * mean / np.sqrt(mean**2 + doubt + 1e-300)
    return change * (weights.sum(axis=(0, 1)) >= _FEWEST)[:, None, None]


def ascent(
    gains: Array, flight: Flights, replay: SmoothReplay, regions: Regions, radius: float
) -> Array:
    """A change (J, m, d) by `radius` (RMS): the laws of the state that are most like the gradient.

    All regions share one part of it, so that one with few steps follows the others.
    """
    slopes, histories, weights = map(np.concatenate, _samples(gains, flight, replay))
    learners = weights.any(axis=1) & slopes.any(axis=1)
    change, size = np.zeros_like(gains), regions.borders.shape[1]
    if learners.sum() < _FEWEST:
        return change
    slopes, states = slopes[learners], histories[learners, :size]
    mean, spread = feature_moments(states, np.ones(len(states)))
    shares = np.column_stack([np.ones(len(states)), regions.weights(states)])
    features = (shares[..., None] * ((states - mean) / spread)[:, None]).reshape(len(states), -1)
    gram = features.T @ features + _RIDGE * len(states) * np.eye(features.shape[1])
    fit = np.linalg.solve(gram, features.T @ slopes)
    fit *= radius / (np.sqrt(((features @ fit) ** 2).mean()) + 1e-300)
    laws = fit.reshape(-1, size, gains.shape[1]).swapaxes(1, 2) / spread
    laws[..., 0] -= laws @ mean
    change[..., :size] = laws[0] + laws[1:]
    return change


def newton_step(gains: Array, flight: Flights, replay: Replay, radius: float) -> Array:
    """A step (J, m, d) of policy iteration that moves no region's actions by over `radius` (RMS).

    It needs to know, as a linear function of the history, how an action changes the rewards to
    come. The models give the part that is cause and effect. What the replay shows beyond that is
    put down to disturbances and answered by feedforward, which leaves the loop's stability alone.
    """
    slopes, histories, weights = _samples(gains, flight, replay)
    pooled, d, ensemble = np.concatenate(histories), gains.shape[2], replay.ensemble
    change = np.zeros_like(gains)
    for j, weight in enumerate(np.moveaxis(weights, 2, 0)):
        if weight.sum() < _FEWEST:
            continue
        dynamics = ensemble.dynamics[:, j]
        quality = _quality(gains[j], dynamics, ensemble.reward[:, j], len(flight.actions))
        caused = quality[:, d:, :d] + quality[:, d:, d:] @ gains[j]

        rest = np.concatenate(slopes - histories @ caused.swapaxes(1, 2))
        signs = _signs(dynamics.mean(axis=0), pooled, with_state=len(gains) > 1)
        fits = regress(pooled @ signs.T, rest, weight.reshape(-1, 1), 1)
        gradients = caused + fits.mean(axis=0) @ signs
        missed = slopes - histories @ gradients.swapaxes(1, 2)
        gradients[..., 0] += len(weight) * (weight[:, None] @ missed)[:, 0] / weight.sum()

        squares = (pooled.T * weight.ravel()) @ pooled / weight.sum()
        change[j] = _damped(gradients, -quality[:, d:, d:].mean(axis=0), squares, radius)
    return change


def _samples(gains: Array, flight: Flights, replay: Replay | SmoothReplay) -> list[Array]:
    """The replay's gradients, histories and regions' weights, with axes (model, step, entry)."""
    slopes = replay.gradient(gains, flight)
    sizes = np.sqrt((slopes**2).sum(axis=(0, 1, 4), keepdims=True)) + 1e-300
    slopes = slopes * np.minimum(1, _OUTLIER * np.median(sizes) / sizes)
    tail = len(slopes) // _TAIL
    head = len(slopes) - tail
    weights = replay.stretches.weights[:head] * replay.stretches.live[tail:, ..., None]
    return [
        part[:head, 0].transpose(1, 2, 0, 3).reshape(part.shape[2], -1, part.shape[4])
        for part in (slopes, flight.histories, weights)
    ]


def _quality(gains: Array, dynamics: Array, reward: Array, horizon: int) -> Array:
    """On each model, the Hessian in (history, action) of the rewards to come under `gains`."""
    m, d = gains.shape
    inputs = np.tile(np.eye(d + m), (len(dynamics), 1, 1))  # the matrices here act on rows
    parts = inputs[..., :d], inputs[..., d:], dynamics.swapaxes(1, 2)
    step, paid = advanced(*parts)[..., 1:], reward_inputs(*parts)
    now = 2 * paid @ reward @ paid.swapaxes(1, 2)
    obey = np.hstack([np.eye(d), gains.T])[1:]

    loop, value = obey @ step, obey @ now @ obey.T
    loop /= np.maximum(1, _spectral_radius(loop))[:, None, None]  # an unstable region is soon left
    for _ in range(horizon.bit_length() - 1):
        value, loop = value + loop @ value @ loop.swapaxes(1, 2), loop @ loop
    return now + step @ value @ step.swapaxes(1, 2)


def _spectral_radius(matrices: Array) -> Array:
    """By Gelfand's formula, which is much faster than finding eigenvalues."""
    logs = np.zeros(len(matrices))
    for squarings in range(9):
        norms = np.abs(matrices).max(axis=(1, 2)) + 1e-300
        logs += np.log(norms) / 2**squarings
        matrices = matrices / norms[:, None, None]
        matrices = matrices @ matrices
    return np.exp(logs)


def _signs(dynamics: Array, histories: Array, with_state: bool) -> Array:
    """Rows that give, from a history, 1 and the disturbances that its steps reveal.

    Where there are several regions, each one's model misses what the others do, and the state
    is a sign of that. An entry that the model explains almost exactly reveals nothing: a gain on
    its rounding errors would be huge, and would answer the first sensor noise with a jolt.
    """
    n, d = len(dynamics), histories.shape[1]
    m = dynamics.shape[1] - d
    entries = np.eye(d)
    signs = [entries[: 1 + n * with_state]]
    plain = ~dynamics[:, 1 + n : d].any(axis=1)
    for start in range(1, d - n, n + m):
        after, action, before = np.split(entries[start : start + 2 * n + m], [n, n + m])
        disturbance = after - dynamics[:, 1 : 1 + n] @ before - dynamics[:, d:] @ action
        unexplained, change = (
            (histories @ rows.T).std(axis=0) for rows in (disturbance, after - before)
        )
        signs.append(disturbance[plain & (unexplained > _EXACT * change)])
    return np.vstack(signs)


def _damped(gradients: Array, curvature: Array, squares: Array, radius: float) -> Array:
    """Newton's step from the models' `gradients` (M, m, d), damped to fit `radius`.

    Its mean and its slopes each shrink as far as the models disagree about them. `squares` is
    the histories' second moment.
    """
    values, axes = np.linalg.eigh(curvature)
    gradients = axes.T @ gradients
    offsets = np.zeros_like(gradients)
    offsets[..., 0] = gradients @ squares[0]

    def power(laws: Array) -> Array:
        return np.abs((laws @ squares * laws).sum(axis=-1))

    agreed = np.zeros_like(gradients[0])
    for part in (offsets, gradients - offsets):
        mean = part.mean(axis=0)
        doubt = _DOUBT * power(part - mean).sum(axis=0) / (len(part) - 1)
        agreed += (1 - doubt / (power(mean) + 1e-300)).clip(min=0)[:, None] * mean

    powers = power(agreed)
    damped = values.clip(min=0) + (np.sqrt(powers.mean()) + 1e-100) / radius * _DAMPINGS[:, None]
    fits = (powers / damped**2).mean(axis=1) <= radius**2
    return axes @ (agreed / damped[fits.argmax(), :, None])
