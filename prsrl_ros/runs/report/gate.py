"""The gate's curve: risk against distance."""

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.gates import sigmoid_risk
from prsrl_ros.learning.methods import METHODS
from prsrl_ros.settings import Settings

DISTANCES = np.linspace(0, 3, 301)
"""In units of θ."""


def gate_curve(settings: Settings) -> Array | None:
    """The risk at `DISTANCES`, or None if none of the run's gates goes by the distance."""
    curves = {
        "sigmoid": [sigmoid_risk(d, 1.0, settings.k) for d in DISTANCES],
        "undisplaced": [sigmoid_risk(d, 1.0, settings.k, displaced=False) for d in DISTANCES],
        "step": [float(d >= 1) for d in DISTANCES],
    }
    names = settings.gate or METHODS[settings.method].gate
    chosen = [curves[name.lower()] for name in names if name.lower() in curves]
    return np.max(chosen, axis=0) if chosen else None


def theta_from(settings: Settings, distances: Array, risks: Array) -> float:
    """θ as recorded decisions show it, for a run that derived it. NaN if they do not."""
    curve = gate_curve(settings)
    if curve is None:
        return np.nan
    sloped = (risks > curve[0]) & (risks < 0.99)
    if sloped.any():
        return float(np.median(distances[sloped] / np.interp(risks[sloped], curve, DISTANCES)))
    return float(distances[risks == 0].max(initial=0)) or np.nan
