"""Refuses what a broken plant or teacher sends, before it is passed on or stored."""

import math
from typing import Any

import numpy as np

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.learning.experience import Array
from prsrl_ros.plants.checks import finite_vector

ABSURD = 1e9
"""No reading is this large. Drivers use such values to say that they have none."""

_FLOAT = np.dtype(np.float64)


def plausible_vector(what: str, values: Any, names: tuple[str, ...]) -> Array:
    """A copy of `values`: one finite, believable number for each of `names`."""
    usual = type(values) is np.ndarray and values.dtype is _FLOAT and values.shape == (len(names),)
    if usual and math.hypot(*values.tolist()) < ABSURD:  # the quick way, for every good step
        return values.copy()
    try:
        vector = finite_vector(what, values, names)
    except InputError as error:
        raise RunError(str(error)) from None
    index = int(abs(vector).argmax())
    if abs(vector[index]) >= ABSURD:
        raise RunError(f"'{names[index]}' in the {what} is {vector[index]:g}")
    return vector.copy()


def plausible_reward(reward: Any, failed: bool) -> float:
    """One number, also in an array of one. A failure's penalty may be of any finite size."""
    if not isinstance(reward, float):
        try:
            reward = float(np.asarray(reward).item() + 0.0)
        except (TypeError, ValueError):
            raise RunError(f"the reward must be one number, not {reward!r:.80}") from None
    if not abs(reward) < (math.inf if failed else ABSURD):
        raise RunError(f"the reward is {reward:g}")
    return float(reward)
