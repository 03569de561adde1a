import numpy as np
import pytest
from guided_toys import cart_run

from prsrl_ros.learning.guided import replay as replaying
from prsrl_ros.learning.guided.fitting import _upper_quartiles
from prsrl_ros.learning.guided.history import lag_basis
from prsrl_ros.learning.guided.model import Model, _credible, fit_model
from prsrl_ros.learning.guided.plant_fit import shortlists, tie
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


def ruled(replay, rng):
    """Random steps are barred, and the others' actions bounded."""
    barred, high = rng.random(replay.rows.shape) < 0.3, rng.normal(size=(*replay.rows.shape, 1))
    replay.obey(Box(high - 2, high), barred)
    return barred, high


def test_a_replay_keeps_to_the_rules():
    rng = np.random.default_rng(0)
    replay, *_ = replay_of(lambda log: log.alone, rng, 100.0)
    barred, high = ruled(replay, rng)
    rollout = replay.fly(rng.normal(0, 1, (4 * DEPTH + 2, 1)))
    beyond = ((replay.after + rollout.departures)[..., -1:] - high)[~barred]
    assert (beyond.min(), beyond.max()) == pytest.approx((-2, 0), abs=1e-4)
    assert rollout.corrections[~barred].all() and not rollout.corrections[barred].any()


def test_only_a_member_that_the_teacher_could_not_have_flown_is_tempered():
    def model_with(strengths):
        """An integrator under a teacher's gain of 1.2, which is unstable from a strength of 5/3."""
        reaction = np.array([[1.0, -1.2]])
        from_history = np.broadcast_to(np.eye(3, 1) @ reaction, (len(strengths), 3, 2))
        return Model(from_history, strengths[..., None] * reaction, np.ones(1, dtype=bool))

    model = _credible(model_with, np.array([[0.75], [1.0], [1.35], [2.0]]), 50)
    assert model.from_action[:, 0, 0] == pytest.approx([0.75, 1.0, 1.35, 2**0.5])


@pytest.mark.parametrize(("seed", "limit"), [(0, 100.0), (1, 100.0), (2, 2.0), (3, 1.0)])
def test_the_adjoint_gives_the_gradient_also_where_bounds_bind(monkeypatch, seed, limit):
    monkeypatch.setattr(replaying, "SINGLE", np.float64)
    rng = np.random.default_rng(seed)
    replay, *_ = replay_of(lambda log: log.valid, rng, limit)
    if seed % 2:
        ruled(replay, rng)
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


def test_a_tie_is_found_among_very_many_entries():
    earlier = np.random.default_rng(0).normal(size=(500, 200))
    truth = np.eye(200)[[7, 150]].T @ [2, -1]
    assert tie(earlier, earlier @ truth) == pytest.approx(truth, abs=1e-6)
    assert tie(earlier[:, 8:], earlier @ truth) is None


@pytest.mark.parametrize(("size", "most"), [(100, 100), (300, 34)])
def test_very_many_inputs_are_cut_to_each_entrys_causes_and_the_actions(size, most):
    rng = np.random.default_rng(0)
    inputs, causes = rng.normal(size=(900, size)), rng.integers(size, size=(5, 3))
    changes = inputs[:, causes].sum(axis=2) + rng.normal(size=(900, 5))
    listed = shortlists(inputs * 10 ** rng.normal(size=size), changes, np.ones(900), np.arange(2))
    assert np.take_along_axis(listed, causes, 1).all() and listed[:, :2].all()
    assert listed.sum(axis=1).max() == most


def test_each_groups_quartile_is_that_of_its_own_values():
    rng = np.random.default_rng(0)
    values, groups = rng.normal(size=60), np.sort(rng.integers(20, size=60))
    expected = [np.quantile(values[groups == group], 0.75) for group in groups]
    assert _upper_quartiles(values, groups) == pytest.approx(expected)
