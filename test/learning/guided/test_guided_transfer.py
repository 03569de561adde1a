"""A carried correction asks for the same of the plant, in whatever terms that is described."""

import numpy as np
import pytest
from guided_toys import cart_run

from prsrl_ros.learning.guided.transfer import Carried, Conversion
from prsrl_ros.learning.task import Box
from prsrl_ros.runs.diagnosis import guided_part

THERE = Box(np.array([-1.0]), np.array([1.0]))


def push(correction, bounds, states, advice, applied):
    """In the plant's units, for a history with a row for each step."""
    frames = np.hstack([states, bounds.to_unit(advice), bounds.to_unit(applied)])
    scaled = np.einsum("hf,hfm->m", frames, correction.gains) + correction.offset
    return scaled * (bounds.high - bounds.low) / 2


@pytest.mark.parametrize("seed", range(10))
def test_new_units_signs_bounds_and_entries_leave_the_push_as_it_was(seed):
    rng, guided = np.random.default_rng(seed), guided_part(cart_run()[-1].knowledge)
    factors = rng.choice([-1, 1], 3) * 10 ** rng.uniform(-2, 2, 3)
    states = np.c_[np.diag(factors[:2]), np.zeros(2)][:, rng.permutation(3)]
    here = Box(-rng.uniform(1, 200, 1), rng.uniform(1, 200, 1))
    conversion = Conversion(states=states, actions=factors[None, 2:], there=THERE, here=here)
    carried = Carried.of(guided.kept, guided.log, conversion).correction

    seen, advice, applied = np.split(rng.normal(size=(len(carried.gains), 4)), [2, 3], axis=1)
    expected = factors[2] * push(guided.kept, THERE, seen, advice, applied)
    seen = seen @ states + rng.normal() * ~states.any(axis=0)
    found = push(carried, here, seen, factors[2] * advice, factors[2] * applied)
    assert abs(expected) > 0 and found == pytest.approx(expected)
    assert carried.bound * (here.high - here.low) == pytest.approx(
        2 * abs(factors[2]) * guided.kept.bound
    )
