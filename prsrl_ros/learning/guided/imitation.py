"""The first controller: local linear laws that imitate the teacher, where they can."""

from dataclasses import replace

import numpy as np

from prsrl_ros.learning.experience import Array, Source
from prsrl_ros.learning.guided.history import Log, Transitions
from prsrl_ros.learning.guided.policy import Controller
from prsrl_ros.learning.guided.regions import Regions
from prsrl_ros.learning.guided.regression import FOLDS, held_out, regress

_TOLERATED_SIGMAS = 2.0
_TOLERATED_SPREAD = 0.3  # of the teacher's actions
_STRICTER = 5.0


def imitate(log: Log, depth: int, sigma: float) -> tuple[Controller, float] | None:
    """A controller like the teacher and the share of steps it takes on, if there is enough data.

    Laws of the state alone come first. A history predicts any smooth teacher well, by copying
    its last action, but that controls nothing; so it is used only for a far closer fit.
    """
    plain, deep = (_demonstrated(log.transitions(steps)) for steps in (0, depth))
    if len(deep) < 2 * FOLDS:
        return None
    spread = float(np.sqrt(plain.actions.var(axis=0).mean()))
    tolerance = max(_TOLERATED_SIGMAS * sigma, _TOLERATED_SPREAD * spread, 1e-6)

    simple, share = _fitted(plain, tolerance)
    gains = np.zeros(simple.gains.shape[:2] + deep.histories.shape[1:])
    gains[..., : simple.gains.shape[2]] = simple.gains
    options = [(replace(simple, gains=gains, teacher=gains), share)]
    if share < 0.5:
        options.append(_fitted(deep, tolerance / _STRICTER))
    return max(options, key=lambda option: option[1])


def opening_gains(histories: Array, actions: Array, weights: Array, state_size: int) -> Array:
    """The laws of the state alone that come closest to `actions`."""
    return regress(histories[:, : 1 + state_size], actions, weights, 1 + state_size).mean(axis=0)


def _demonstrated(steps: Transitions) -> Transitions:
    return steps[steps.sources == Source.TEACHER]


def _fitted(steps: Transitions, tolerance: float) -> tuple[Controller, float]:
    """Regions whose held-out error is above `tolerance` stay the teacher's."""
    state_size = steps.states.shape[1]
    regions, _ = Regions.whole(state_size).refined(
        steps.histories, steps.actions, (tolerance / 4) ** 2
    )
    weights = regions.weights(steps.histories)
    fits = regress(steps.histories, steps.actions, weights, 1 + state_size)

    errors = ((held_out(fits, steps.histories, weights).clip(-1, 1) - steps.actions) ** 2).mean(
        axis=1
    )
    deferred = errors @ weights > tolerance**2 * weights.sum(axis=0)

    gains = fits.mean(axis=0)
    controller = Controller(
        regions=regions,
        gains=gains,
        opening=np.tile(
            opening_gains(steps.histories, steps.actions, weights, state_size), (1, 2, 1)
        ),
        teacher=gains,
        deferred=deferred.astype(float),
    )
    return controller, float(weights.mean(axis=0) @ ~deferred)
