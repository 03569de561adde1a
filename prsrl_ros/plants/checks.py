"""The checks on arguments that every simulated plant makes."""

import math
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array


def finite_vector(what: str, values: ArrayLike, names: tuple[str, ...]) -> Array:
    """`values` as one finite float for each of `names`."""
    try:
        vector = np.ascontiguousarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"the {what} must be numbers, not {values!r}") from None
    if vector.shape != (len(names),):
        raise InputError(
            f"the {what} must be {len(names)} numbers ({', '.join(names)}), "
            f"but has shape {vector.shape}"
        )
    if not all(map(math.isfinite, vector.tolist())):
        index = int(np.argmin(np.isfinite(vector)))
        raise InputError(f"'{names[index]}' in the {what} is {vector[index]}")
    return vector


def horizon(steps: int) -> int:
    """The length of an episode."""
    if isinstance(steps, bool) or not isinstance(steps, Integral) or steps < 1:
        raise InputError(f"steps must be a whole number of at least 1, not {steps!r}")
    return int(steps)
