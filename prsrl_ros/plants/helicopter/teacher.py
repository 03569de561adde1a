"""The competition's weak baseline controller."""

import numpy as np
from numpy.typing import ArrayLike

from prsrl_ros.learning.experience import Array


def helicopter_teacher(state: ArrayLike) -> Array:
    """Hover safely but badly: with no integral term, any mean wind leaves a standing offset."""
    u, v, w, x, y, z, _, _, _, qx, qy, qz = np.asarray(state).tolist()
    aileron = -0.0196 * y - 0.0367 * v - 0.7475 * qx + 0.02
    elevator = -0.0185 * x - 0.0322 * u + 0.7904 * qy
    rudder = -0.1969 * qz
    collective = 0.0513 * z + 0.1348 * w + 0.23
    return np.array((aileron, elevator, rudder, collective))
