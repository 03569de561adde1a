"""Every random generator derives from (seed, role, episode), so no state needs saving."""

from enum import IntEnum

import numpy as np


class Role(IntEnum):
    PLANT = 0
    ACTOR = 1
    IMPROVER = 2
    EVALUATED_PLANT = 3
    EVALUATED_ACTOR = 4


def generator(seed: int, role: Role, episode: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(role), episode)))
