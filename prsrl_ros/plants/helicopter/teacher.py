"""The competition's weak baseline controller, and two worse ones."""

import hashlib

import numpy as np
from numpy.typing import ArrayLike

from prsrl_ros.learning.experience import Array

_POOR, _VERY_POOR = 0.095, 0.11  # the largest error on each stick


def helicopter_teacher(state: ArrayLike) -> Array:
    """Hover safely but badly: with no integral term, any mean wind leaves a standing offset."""
    u, v, w, x, y, z, _, _, _, qx, qy, qz = np.asarray(state).tolist()
    aileron = -0.0196 * y - 0.0367 * v - 0.7475 * qx + 0.02
    elevator = -0.0185 * x - 0.0322 * u + 0.7904 * qy
    rudder = -0.1969 * qz
    collective = 0.0513 * z + 0.1348 * w + 0.23
    return np.array((aileron, elevator, rudder, collective))


def poor_teacher(state: ArrayLike) -> Array:
    """The baseline with shaky hands. It crashes now and then."""
    return helicopter_teacher(state) + _POOR * _tremor(state)


def very_poor_teacher(state: ArrayLike) -> Array:
    """The baseline with hands so shaky that it seldom lasts 6000 steps."""
    return helicopter_teacher(state) + _VERY_POOR * _tremor(state)


def _tremor(state: ArrayLike) -> Array:
    """Four uniform draws from [-1, 1), seeded by the state's bits.

    Gusts never repeat a state, so this is white noise; yet a run's seed fixes it, in whichever
    process the teacher runs, and there is no generator to save.
    """
    digest = hashlib.blake2b(np.asarray(state, dtype="<f8").tobytes(), digest_size=16).digest()
    return np.frombuffer(digest, dtype="<i4") / 2**31
