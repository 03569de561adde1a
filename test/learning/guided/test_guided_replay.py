import numpy as np
import pytest
from guided_toys import cart_run

from prsrl_ros.learning.guided import replay as replaying
from prsrl_ros.learning.guided.history import lag_basis
from prsrl_ros.learning.guided.model import fit_model
from prsrl_ros.learning.guided.plant_fit import tie
from prsrl_ros.learning.guided.probe import probed
from prsrl_ros.learning.guided.replay import Replay, stretches
from prsrl_ros.learning.guided.scales import Scales
from prsrl_ros.learning.ridge import sparse_slopes
from prsrl_ros.learning.task import Box

DEPTH = 3


def replay_of(rows, rng, limit):
    log = cart_run()[5].knowledge.own.log
    scales = Scales.of(log)
    frames = scales.frames(log.frames)
    model = fit_model(log, frames, lag_basis(DEPTH, DEPTH), DEPTH, probed(log, frames), rng)
    first = stretches(log, log.valid & rows(log), 30, 8, 4, rng)
    bounds = Box(np.array([[-limit], [-limit]]), np.array([[limit], [limit / 4]]))
    return Replay(log, frames, model, first, 30, bounds), model, scales


def test_the_teachers_flight_replays_as_it_was_under_no_correction():
    replay, *_ = replay_of(lambda log: log.alone, np.random.default_rng(0), 100.0)
    assert not replay.fly(np.zeros((4 * DEPTH + 2, 1))).departures.any()


def test_the_model_knows_what_a_push_does():
    _, model, scales = replay_of(lambda log: log.alone, np.random.default_rng(0), 100.0)
    push = model.from_action[:, 0, 1] * scales.frames.spread[1] / scales.actions.spread
    assert push.min() < 0.3 < push.max() and np.sort(push)[1] == pytest.approx(0.3, rel=0.1)


@pytest.mark.parametrize(("seed", "limit"), [(0, 100.0), (1, 100.0), (2, 2.0), (3, 1.0)])
def test_the_adjoint_gives_the_gradient_also_where_bounds_bind(monkeypatch, seed, limit):
    monkeypatch.setattr(replaying, "SINGLE", np.float64)
    rng = np.random.default_rng(seed)
    replay, *_ = replay_of(lambda log: log.valid, rng, limit)
    law, direction = rng.normal(0, 0.05, (2, 4 * DEPTH + 2, 1))
    rollout = replay.fly(law)
    worth = rng.normal(size=rollout.departures.shape)
    above, below = (replay.fly(law + size * direction).departures for size in (1e-7, -1e-7))
    expected = ((above - below) * worth).sum() / 2e-7
    assert (replay.gradient(rollout, worth) * direction).sum() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_sparse_slopes_find_the_causes_in_any_units(seed):
    rng = np.random.default_rng(seed)
    units, truth = 10.0 ** rng.integers(-5, 6, 20), rng.normal(2, 0.3, 20) * (np.arange(20) < 3)
    inputs = rng.normal(size=(500, 20))
    output = 7 + inputs @ truth + rng.normal(0, 0.1, 500)
    slopes, root = sparse_slopes(inputs * units, output, rng.uniform(0.5, 2, 500), 3.0)
    np.testing.assert_allclose(slopes * units, truth, atol=0.02)
    assert (slopes[3:] == 0).mean() > 0.7 and (np.diag(root)[:3] > 0).all()


def test_a_position_is_tied_to_its_error_despite_jumps_of_the_goal():
    moves, other = np.random.default_rng(0).normal(size=(2, 300))
    errors = moves + 50 * (np.arange(300) % 100 == 50)
    assert tie(errors[:, None], 2 * moves) == pytest.approx([2])
    assert tie(errors[:, None], moves + 0.1 * other) is None
