"""Local linear laws that act as someone else did: the teacher, or the policy of a recording."""

from dataclasses import replace

import numpy as np

from prsrl_ros.learning.experience import Array, Mask, Source
from prsrl_ros.learning.guided.history import Log, Transitions
from prsrl_ros.learning.guided.policy import Controller
from prsrl_ros.learning.guided.regions import Regions
from prsrl_ros.learning.guided.regression import held_out, regress

_TOLERATED_SIGMAS = 2.0
_TOLERATED_SPREAD = 0.3  # of the teacher's actions


def imitate(log: Log, depth: int, sigma: float, strictness: float) -> tuple[Controller, float]:
    """A controller like the teacher, and the share of the teacher's steps that it takes on.

    It sees earlier states only if the present one is not enough, and never earlier actions: to
    repeat the last action predicts any smooth teacher well, but controls nothing.
    """
    demonstrated = log.actions[log.demonstrated]
    rest, spread = demonstrated.mean(axis=0), float(np.sqrt(demonstrated.var(axis=0).mean()))
    tolerance = max(_TOLERATED_SIGMAS * sigma, _TOLERATED_SPREAD * spread, 1e-6) / strictness
    steps = log.transitions(depth, rest)
    steps = steps[steps.sources == Source.TEACHER]

    n, columns = steps.states.shape[1], np.arange(steps.histories.shape[1])
    options = [_fitted(steps, columns <= n, rest, tolerance)]
    if options[0][1] < 0.5:
        of_states = (columns == 0) | ((columns - 1) % (n + len(rest)) < n)
        options.append(_fitted(steps, of_states, rest, tolerance))
    return max(options, key=lambda option: option[1])


def cloned(controller: Controller, steps: Transitions) -> Controller:
    """`controller` with the gains that flew `steps`. Exploration noise averages out."""
    weights = controller.regions.weights(steps.histories)
    fits = regress(steps.histories, controller.surplus(steps), weights, 1 + steps.states.shape[1])
    return replace(controller, gains=controller.gains + fits.mean(axis=0))


def _fitted(
    steps: Transitions, seen: Mask, rest: Array, tolerance: float
) -> tuple[Controller, float]:
    """Laws of the `seen` entries. A region whose error is above `tolerance` stays the teacher's."""
    n, features = steps.states.shape[1], steps.histories[:, seen]
    regions, _ = Regions.whole(n).refined(features, steps.actions, (tolerance / 4) ** 2)
    weights = regions.weights(features)
    fits = regress(features, steps.actions, weights, 1 + n)

    # Only errors that last from one step to the next count: a teacher's tremor is no loss.
    errors = held_out(fits, features, weights).clip(-1, 1) - steps.actions
    lasting = (errors * np.roll(errors, 1, axis=0)).mean(axis=1)
    deferred = lasting @ weights > tolerance**2 * weights.sum(axis=0)

    gains = np.zeros((len(regions), len(rest), len(seen)))
    gains[..., seen] = fits.mean(axis=0)
    controller = Controller(
        regions=regions, gains=gains, teacher=gains, deferred=deferred.astype(float), rest=rest
    )
    return controller, float(weights.mean(axis=0) @ ~deferred)
