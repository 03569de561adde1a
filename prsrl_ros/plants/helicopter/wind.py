"""The winds of the two competitions, by name or by their raw parameters.

A 2008 wind is steady: (north, east), each in [-1, 1]. A 2009 wind is a sinusoid on each axis:
(maximum, frequency, phase, centre) for north and then for east, each in [0, 1].
"""

import math
from collections.abc import Sequence

import numpy as np

from prsrl_ros.errors import InputError, unknown
from prsrl_ros.learning.experience import Array

Wind = str | Sequence[float] | Array

FULL_SPEED = 5.0  # m/s
FULL_FREQUENCY = 10.0  # Hz

WINDS: dict[str, tuple[float, ...]] = {
    "none": (0.0, 0.0),
    "2008/0": (-0.982730, 0.631781),
    "2008/1": (-0.045686, 0.579628),
    "2008/2": (-0.102530, -0.270641),
    "2008/3": (0.762356, 0.283768),
    "2008/4": (-0.489788, 0.569548),
    "2008/5": (0.999573, 0.149759),
    "2008/6": (0.887261, 0.382718),
    "2008/7": (-0.150035, -0.841268),
    "2008/8": (0.812929, 0.329428),
    "2008/9": (-0.431899, -0.645667),
    "2009/0": (0.693851, 0.115374, 0.669592, 0.588185, 0.853936, 0.252569, 0.757596, 0.367433),
    "2009/1": (0.720038, 0.635304, 0.044392, 0.648565, 0.132414, 0.259877, 0.086958, 0.813711),
    "2009/2": (0.724593, 0.666699, 0.311691, 0.786064, 0.600669, 0.021126, 0.236896, 0.562895),
    "2009/3": (0.607132, 0.442880, 0.360980, 0.167207, 0.081301, 0.742238, 0.002850, 0.550981),
    "2009/4": (0.949278, 0.276789, 0.115042, 0.270776, 0.268197, 0.861445, 0.942433, 0.971455),
    "2009/5": (0.550625, 0.867898, 0.916801, 0.643898, 0.211139, 0.425095, 0.758741, 0.897585),
    "2009/6": (0.116730, 0.373797, 0.113577, 0.766653, 0.428122, 0.021471, 0.995174, 0.281151),
    "2009/7": (0.680743, 0.024624, 0.224401, 0.606206, 0.739881, 0.397792, 0.043179, 0.897237),
    "2009/8": (0.397997, 0.791233, 0.736065, 0.738457, 0.989597, 0.169351, 0.532904, 0.149639),
    "2009/9": (0.187150, 0.631497, 0.268372, 0.896376, 0.190854, 0.726746, 0.766254, 0.929489),
}


def wind_parameters(wind: Wind) -> tuple[float, ...]:
    """The 2 or 8 raw numbers of a wind that is given by name, as numbers, or as a list in text."""
    if not isinstance(wind, str):
        return _checked(wind)
    text = wind.strip().lower()
    if text in WINDS:
        return WINDS[text]
    if text.startswith(("[", "(")) or "," in text:
        return _checked(text.strip("[]()").split(","))
    raise unknown("wind", wind, WINDS)


def waves(parameters: tuple[float, ...]) -> Array:
    """Amplitude, angular frequency, phase and mean for north and then for east, shape (8,)."""
    if len(parameters) == 2:
        north, east = parameters
        return np.array((0.0, 0.0, 0.0, FULL_SPEED * north, 0.0, 0.0, 0.0, FULL_SPEED * east))
    return np.array(_wave(*parameters[:4]) + _wave(*parameters[4:]))


def random_wind(rng: np.random.Generator, year: int = 2009) -> tuple[float, ...]:
    """The raw numbers of a wind, drawn as the organisers of that year's competition drew them."""
    if year == 2008:
        return _north_draw(rng), rng.uniform(-1.0, 1.0)
    if year == 2009:
        return (*(abs(_north_draw(rng)) for _ in range(4)), *rng.random(4).tolist())
    raise InputError(f"the wind's year must be 2008 or 2009, not {year!r}")


def _checked(values: Sequence[float | str] | Array) -> tuple[float, ...]:
    try:
        numbers = tuple(float(value) for value in values)
    except (TypeError, ValueError):
        raise InputError(
            f"wind must be a name such as 2009/1, or a list of numbers, not {values!r}"
        ) from None
    if len(numbers) not in (2, 8):
        raise InputError(f"wind needs 2 numbers (steady) or 8 (gusting), not {len(numbers)}")
    lowest = -1 if len(numbers) == 2 else 0
    for number in numbers:
        if not lowest <= number <= 1:
            raise InputError(
                f"each of a wind's {len(numbers)} numbers must be in [{lowest}, 1], not {number}"
            )
    return numbers


def _wave(maximum: float, frequency: float, phase: float, centre: float) -> tuple[float, ...]:
    hertz, mean = FULL_FREQUENCY * frequency, FULL_SPEED * centre
    angular = math.tau * hertz
    return FULL_SPEED * maximum - mean, angular, phase * (angular / hertz) if hertz else 0.0, mean


def _north_draw(rng: np.random.Generator) -> float:
    """A mixture of three normal distributions, each cut off at -1 and 1."""
    mean, deviation = ((0.0, 0.3), (-0.7, 0.1), (0.8, 0.2))[rng.choice(3, p=(0.5, 0.25, 0.25))]
    while True:
        draw: float = rng.normal(mean, deviation)
        if abs(draw) <= 1:
            return draw
