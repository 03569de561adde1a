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


def test_the_known_region_makes_room_for_the_advice_and_for_no_other_state():
    guided = guided_part(cart_run()[-1].knowledge)
    known, carried = guided.known, Carried(correction=guided.kept, reactions=np.zeros((2, 1)))
    wider, state = carried.allowed_for(known), known.cases.states[0, :2]
    advice = state @ known.slopes + known.cases.states[0, 2:]
    relieved = advice - 10 * guided.kept.bound
    assert wider.nearest(state, relieved)[0] < min(
        known.nearest(state, relieved)[0], 10 * known.theta
    )
    assert wider.nearest(state, advice - guided.kept.bound)[0] < known.theta == wider.theta
    far = np.array([100.0, 0.0])
    distances = [each.nearest(far, far @ known.slopes)[0] for each in (wider, known)]
    assert distances[0] == pytest.approx(distances[1], rel=1e-3)
