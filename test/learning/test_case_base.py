import math
import pickle
from dataclasses import replace

import numpy as np
import pytest

from prsrl_ros.learning import case_base
from prsrl_ros.learning.case_base import CaseBase
from prsrl_ros.learning.neighbours import FlatSearch, TreeSearch


@pytest.fixture(params=[FlatSearch, TreeSearch])
def search(request, monkeypatch):
    monkeypatch.setattr(case_base, "make_search", request.param)


def base_of(states, scales=None):
    states = np.array(states, dtype=float)
    scales = np.ones(states.shape[1]) if scales is None else np.array(scales, dtype=float)
    size = len(states)
    return CaseBase.empty(scales, 1).extended(states, np.zeros((size, 1)), np.arange(size) * 1.0)


def cloud(kind, rng, shape):
    normal = rng.normal(size=shape)
    if kind == "walk":
        return normal.cumsum(axis=0)
    if kind == "lattice":  # repeated states, and exact ties between different ones
        return np.round(2 * normal) / 2
    if kind == "flat":
        return normal[:, :1] * np.arange(shape[1])
    if kind == "offset":
        return 1e8 + 1e-4 * normal
    if kind == "converging":  # neighbours that single precision cannot tell apart
        return 1 + normal * np.geomspace(1, 1e-14, shape[0])[rng.permutation(shape[0]), None]
    if kind == "outliers":
        return normal * np.where(rng.random((shape[0], 1)) < 0.02, 1e8, 1e-3)
    return np.full(shape, 3.0)


@pytest.mark.parametrize(
    "kind", ["walk", "lattice", "flat", "offset", "converging", "outliers", "frozen"]
)
def test_the_nearest_case_is_that_of_brute_force(search, kind):
    rng = np.random.default_rng(1)
    for size, entries in [(1, 3), (2, 1), (32, 2), (33, 12), (1024, 3), (1025, 40), (2500, 12)]:
        points = cloud(kind, rng, (size + 30, entries))
        scales = 2.0 ** rng.integers(-3, 4, entries)
        cases = base_of(points[:size], scales)
        for state in [*points[-40:], points[0] + 1e6, points[0] + 1e60]:
            squares = np.square(cases.states / scales - state / scales).sum(axis=1)
            distance, case = cases.nearest(state)
            assert case == squares.argmin()
            assert distance == pytest.approx(math.sqrt(squares.min()), rel=1e-12, abs=0)


def test_distances_are_in_scaled_states(search):
    cases = base_of([[30, 0], [0, 6]], scales=[10, 1])
    assert cases.nearest(np.array([0.0, -4.0])) == (5.0, 0)


@pytest.mark.parametrize("entry", [math.nan, math.inf, -math.inf, 1e300])
def test_a_state_that_is_not_a_number_is_never_known(search, entry):
    assert base_of([[0, 0]]).nearest(np.array([0.0, entry])) == (math.inf, -1)


def test_an_empty_base_knows_nothing(search):
    assert CaseBase.empty(np.ones(2), 1).nearest(np.zeros(2)) == (math.inf, -1)


def test_the_index_is_built_once_for_the_same_states(search, monkeypatch):
    cases = base_of([[0], [1]])
    answer = cases.nearest(np.array([0.75]))
    monkeypatch.setattr(case_base, "make_search", None)
    sent = pickle.loads(pickle.dumps(cases))  # as between our own processes
    for same in (sent, cases.used(np.array([1]), 0.5), cases.revised(values=np.ones(2))):
        assert same.nearest(np.array([0.75])) == answer


def test_other_states_get_another_index():
    cases, state = base_of([[0], [1]]), np.array([4.0])
    assert cases.nearest(state) == (3, 1)
    assert cases.extended(state[None], np.zeros((1, 1)), np.zeros(1)).nearest(state) == (0, 2)
    assert cases.revised(states=np.array([[5.0], [0.0]])).nearest(state) == (1, 0)


def test_use_counts_fade_and_ignore_steps_without_a_case():
    cases = base_of([[0], [1], [2]]).used(np.array([2, -1, 2, 0]), 0.5)
    assert cases.uses.tolist() == [1.5, 0.5, 2.5]


def test_eviction_keeps_the_most_used_and_of_equals_the_newer():
    cases = replace(base_of([[0], [1], [2], [3], [4]]), uses=np.array([9.0, 2, 1, 2, 5]))
    kept = cases.evicted(3)
    assert kept.states[:, 0].tolist() == kept.values.tolist() == [0, 3, 4]
    assert kept.nearest(np.array([1.0])) == (1, 0)
    assert cases.evicted(5) is cases


def test_a_full_base_gives_a_newcomer_a_chance():
    full = replace(base_of([[0], [1], [2]]), uses=np.array([900.0, 50, 400]))
    grown = full.extended(np.array([[7.0]]), np.zeros((1, 1)), np.zeros(1)).evicted(3)
    assert grown.states[:, 0].tolist() == [0, 2, 7]
