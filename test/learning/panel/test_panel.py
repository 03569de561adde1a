"""Several teachers, on a plant whose reward says outright which is right where."""

from functools import cache

import numpy as np
import pytest

from prsrl_ros import Learner, training
from prsrl_ros.errors import InputError, RunError
from prsrl_ros.learning.experience import EMPTY, Ending, Observation, Source
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.panel.regions import Regions
from prsrl_ros.learning.panel.selector import DWELL, PanelPlan, Selector
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.runs.checkpoint import Checkpoints
from prsrl_ros.runs.report.sources import read_run
from prsrl_ros.runs.report.verdict import verdict_on
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.spec import Spec

API = {"state_names": ["tide", "spray"], "action_low": [-1], "action_high": [1]}


class Tide:
    """The right action is the sign of a tide that comes and goes. Below -0.9 it is a failure."""

    spec = Spec.numbered(2, [-1.0], [1.0], 0.1)
    carry = EMPTY

    def reset(self, *, seed=None):
        self._rng = np.random.default_rng(seed)
        self._phase = self._rng.uniform(0, 6)
        return self._state(), {}

    def _state(self):
        return np.array([np.sin(self._phase), self._rng.normal()])

    def step(self, action):
        reward = -((action[0] - 0.5 * np.sign(np.sin(self._phase))) ** 2) - 0.1 * self._rng.random()
        self._phase += 2 * np.pi / 200
        return self._state(), reward, action[0] < -0.9, False, {}


def steady(value):
    return lambda _: [value]


def problem_of(*teachers, **settings):
    given = {"plant": "gym", "method": "teacher", "episodes": 12, "steps": 200, **settings}
    return make_problem(resolve(given), lambda _: Tide(), teachers)


def kinds(checkpoint):
    return [event.kind for _, event in checkpoint.journal]


@cache
def ebb_and_flood():
    problem = problem_of(steady(0.5), steady(-0.5))
    return problem, list(training.episodes(problem))


def test_the_choice_beats_either_teacher_alone_and_is_deployed_only_once_proved():
    problem, run = ebb_and_flood()
    chosen = next(i for i, checkpoint in enumerate(run) if "chosen" in kinds(checkpoint))
    before, after = (
        training.evaluate_checkpoint(problem, run[i], episodes=1)[0].total_reward
        for i in (chosen - 1, chosen)
    )
    alone = max(row.total_reward for row in run[-1].rows[:4])
    assert before == pytest.approx(alone, rel=0.05) and after > alone / 2
    assert "teacher 2 where state_0 < " in run[chosen].journal[-1].event.reason


def test_a_proved_choice_is_withdrawn_when_the_other_teacher_goes_bad():
    last = ebb_and_flood()[1][-1]
    spoilt = problem_of(steady(0.5), steady(1.0), episodes=13, steps=800)
    *_, after = training.episodes(spoilt, last)
    (step,) = (e.step for episode, e in after.journal if (episode, e.kind) == (13, "withdrawn"))
    assert after.flight[0].teachers[:step].any() and not after.flight[0].teachers[step:].any()


def test_explain_says_that_the_choice_is_what_is_deployed(tmp_path):
    learner = Learner([steady(0.5), steady(-0.5)], **API, method="teacher", out=tmp_path / "run")
    for seed in range(12):
        tide = Tide()
        action = learner.start(tide.reset(seed=seed)[0])
        for _ in range(199):
            action = learner.step(*tide.step(action)[:2])
        learner.finish(*tide.step(action)[:2], failed=False)
    learner.close()
    headline, grounds, *_ = verdict_on(read_run(tmp_path / "run", "", in_detail=True)).sentences
    assert "each teacher where it is best" in headline and "teacher 2 where tide < " in grounds


def test_a_resume_is_exact_from_every_stage(tmp_path):
    problem, run = ebb_and_flood()
    checkpoints = Checkpoints(problem)
    for checkpoint in run[2:9:3]:
        checkpoints.save(tmp_path / "checkpoint.npz", checkpoint)
        *_, last = training.episodes(problem, checkpoints.load(tmp_path / "checkpoint.npz"))
        assert last.rows == run[-1].rows and last.journal == run[-1].journal
    with pytest.raises(InputError, match="had 2 teacher"):
        Checkpoints(problem_of(steady(0.5))).load(tmp_path / "checkpoint.npz")


def test_the_method_corrects_the_chosen_teacher():
    problem = problem_of(steady(0.5), steady(-0.5), method="guided", episodes=9)
    *_, last = training.episodes(problem)
    episode = last.flight[0]
    ours = episode.by(Source.LEARNER)
    assert set(episode.advice[ours, 0]) == {0.5, -0.5}
    assert 0 < abs(episode.actions - episode.advice)[ours].max() < 0.5


@pytest.mark.parametrize("other", [0.5, 0.9])
def test_a_teacher_that_is_nowhere_better_is_never_chosen(other):
    *_, last = training.episodes(problem_of(steady(0.5), steady(other), episodes=30))
    panel = last.knowledge.panel
    assert panel.settled and not panel.regions.teachers.any() and "chosen" not in kinds(last)


def test_a_teacher_that_fails_never_drives_again():
    *_, last = training.episodes(problem_of(steady(0.5), steady(-1.0), steady(-0.5)))
    assert sum(row.failed for row in last.rows) == 1
    assert set(last.knowledge.panel.regions.teachers) == {0, 2}


def test_a_much_worse_teacher_is_withdrawn_within_its_first_episode():
    *_, last = training.episodes(problem_of(lambda s: [0.5 * np.sign(s[0])], steady(0), episodes=3))
    assert "withdrawn" in kinds(last) and (last.flight[0].teachers[150:] == 0).all()


def test_a_change_of_teacher_is_a_gap_in_the_log_that_the_model_learns_from():
    episode = ebb_and_flood()[1][-1].flight[0]
    valid = Log.empty(2, 1).extended(episode, safe=True).valid
    changes = np.flatnonzero(np.diff(episode.teachers))
    assert len(changes) and np.flatnonzero(~valid[:-1]).tolist() == changes.tolist()


def test_a_silent_teacher_gives_way_to_the_first_that_is_not():
    def at_flood(state):
        return [0.5] if state[0] > 0 else None

    (first,) = training.episodes(problem_of(at_flood, steady(-0.5), steady(0.1), episodes=1))
    episode = first.flight[0]
    assert (episode.actions[:, 0] == np.where(episode.states[:-1, 0] > 0, 0.5, -0.5)).all()
    with pytest.raises(RunError, match="every teacher is silent"):
        list(training.episodes(problem_of(at_flood, at_flood)))


def test_the_teacher_does_not_chatter_at_a_border():
    regions = Regions(np.array([[-np.inf], [0]]), np.array([[0], [np.inf]]), np.array([0, 1]))
    selector, chosen = Selector(print), []
    selector.swap(PanelPlan((), None, regions=regions))
    for step, state in enumerate(np.random.default_rng(0).normal(size=(2000, 1))):
        observation = Observation(1, step, state, 0.0, Ending.RUNNING, EMPTY, Source.NONE, 0.1)
        observation.hear([np.zeros(1), np.ones(1)])
        chosen.append(selector.choose(observation))
    assert np.diff(np.flatnonzero(np.diff(chosen))).min() >= DWELL


def test_regions_cover_every_state_once_and_find_a_band():
    rng = np.random.default_rng(1)
    for _ in range(5):
        entry, states, teachers = rng.integers(4), rng.normal(size=(2000, 4)), np.arange(2000) % 2
        worth = rng.normal(0, 0.3, 2000) - ((abs(states[:, entry]) < 0.7) != teachers)
        regions = Regions.of(np.split(np.c_[states, worth, teachers], 2), [0, 1])
        inside = (regions.low <= states[:, None]) & (states[:, None] < regions.high)
        assert (inside.all(axis=2).sum(axis=1) == 1).all()
        found = np.array([regions.teacher_at(state) for state in states[:300]])
        assert (found == (abs(states[:300, entry]) < 0.7)).mean() > 0.9
