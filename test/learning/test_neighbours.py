import subprocess
import sys

import numpy as np
import pytest

from prsrl_ros.learning.case_base import CaseBase
from prsrl_ros.learning.neighbours import FEW, FlatSearch, TreeSearch


def test_both_searches_agree_to_the_last_bit_among_ties():
    rng = np.random.default_rng(2)
    points, scales = np.round(2 * rng.normal(size=(10_300, 6))) / 2, rng.uniform(0.1, 3, 6)
    flat, tree = FlatSearch(points[:10_000], scales), TreeSearch(points[:10_000], scales)
    for state in [*(points[10_000:] + 0.25), *points[:100]]:
        assert tree.nearest(state) == flat.nearest(state)


@pytest.mark.parametrize("search", [FlatSearch, TreeSearch])
@pytest.mark.parametrize("seed", range(5))
def test_beyond_agrees_with_the_nearest_distance_even_at_the_edge(search, seed):
    rng = np.random.default_rng(seed)
    points, scales = np.round(2 * rng.normal(size=(400, 4))) / 2, rng.uniform(0.1, 3, 4)
    index, states = search(points[:300], scales), points[280:]
    distances = np.array([index.nearest(state)[0] for state in states])
    edge = rng.choice(distances[distances > 0])
    for radius in (0.0, edge, np.nextafter(edge, 0), np.inf):
        assert index.beyond(states, radius).tolist() == (distances > radius).tolist()
    assert index.beyond(states[:0], edge).shape == (0,)


def test_few_cases_need_only_numpy_and_none_need_numba():
    script = f"""
import sys, numpy as np
from prsrl_ros.learning.neighbours import make_search
states = np.arange({FEW} + 1.0)[:, None]
assert make_search(states[1:], np.ones(1)).nearest(states[7]) == (0, 6)
assert "scipy" not in sys.modules
assert make_search(states, np.ones(1)).nearest(states[7]) == (0, 7)
assert "scipy" in sys.modules and "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


@pytest.mark.parametrize("seed", range(20))
def test_adding_within_a_capacity_keeps_the_most_used_and_finds_them(seed):
    rng = np.random.default_rng(seed)
    old, new, capacity = rng.integers(1, 12), rng.integers(0, 12), rng.integers(1, 20)
    numbers = np.arange(old + new, dtype=float)
    states, actions = numbers[:, None] * [1, 2], -numbers[:, None]
    before = CaseBase(
        states=states[:old],
        actions=actions[:old],
        values=numbers[:old],
        uses=rng.integers(0, 3, old).astype(float),
        scales=np.ones(2),
    )
    after = before.extended(states[old:], actions[old:], numbers[old:], 1.0, capacity)

    uses = np.r_[before.uses, np.full(new, before.uses.mean())]
    kept = np.sort(np.argsort(uses, kind="stable")[-capacity:])
    assert after.values.tolist() == (-after.actions[:, 0]).tolist() == kept.tolist()
    assert after.uses.tolist() == uses[kept].tolist()
    assert [after.nearest(state) for state in states[kept]] == [(0, n) for n in range(len(kept))]
