"""Who commands in a period, and how continuous operation is cut into episodes."""

import math
from dataclasses import replace

import numpy as np
import pytest

from prsrl_ros.learning.actor import Choice
from prsrl_ros.learning.experience import EMPTY, Ending, Observation, Source
from prsrl_ros.learning.task import Box, Task
from prsrl_ros.robot import Sample
from prsrl_ros.robot.arbiter import Arbiter
from prsrl_ros.robot.rules import Rules
from prsrl_ros.robot.slices import Slices

UNIT = Box(np.array([-1.0]), np.array([1.0]))
RULES = Rules(
    task=Task(actions=UNIT, limits=UNIT, soft_limits=UNIT, scales=None),
    period_sec=0.1,
    stop=np.array([-0.25]),
    max_change=np.array([math.inf]),
    advice_max_age_sec=0.25,
)
ADVICE, PROPOSAL = 0.5, 0.75


def armed(**rules):
    arbiter = Arbiter(replace(RULES, **rules))
    arbiter.latch = ""
    return arbiter


def period(arbiter, now=0.0, *, advice=ADVICE, proposal=PROPOSAL, state=0.0, valid=True):
    """The action, source and reason of one period. None stands for a silent node."""
    arbiter.open(
        Observation(1, 1, np.array([state]), 0.0, Ending.RUNNING, EMPTY, Source.NONE, 0.1, valid)
    )
    if advice is not None:
        arbiter.hear_teacher(np.array([advice]), now, current=True)
    if proposal is not None:
        arbiter.proposal = Choice(Source.LEARNER, "known", 0.0, 0.0, np.atleast_1d(proposal))
    verdict = arbiter.decide(now, deadline=False) or arbiter.decide(now, deadline=True)
    return verdict.action[0], verdict.source, verdict.reason


def test_the_learner_acts_only_once_it_is_armed():
    assert period(Arbiter(RULES)) == (ADVICE, Source.TEACHER, "shadow")
    assert period(armed()) == (PROPOSAL, Source.LEARNER, "known")


@pytest.mark.parametrize(
    ("trouble", "reason"),
    [
        ({"proposal": None}, "learner_late"),
        ({"proposal": math.nan}, "bad_command"),
        ({"proposal": 1.5}, "bad_command"),
        ({"proposal": [0.0, 0.0]}, "bad_command"),
        ({"state": 1.5}, "soft_limits"),
        ({"valid": False}, "invalid_observation"),
        ({"advice": None}, "teacher_late"),
    ],
)
def test_the_teacher_takes_a_doubtful_period_and_the_learner_the_next(trouble, reason):
    arbiter = armed()
    period(arbiter)
    assert period(arbiter, 0.1, **trouble) == (ADVICE, Source.TEACHER, reason)
    assert period(arbiter, 0.2)[1] is Source.LEARNER


def test_a_missing_teacher_means_the_stop_command_at_once_and_latches():
    arbiter = armed(max_change=np.array([0.1]))
    period(arbiter)
    assert period(arbiter, 0.3, advice=None) == (-0.25, Source.FALLBACK, "teacher_missing")
    assert period(arbiter, 0.4) == (pytest.approx(-0.15), Source.TEACHER, "teacher_missing")


def test_letting_go_of_the_dead_man_button_latches():
    arbiter = armed(has_dead_man=True)
    sources = []
    for held in (False, True, False, True):
        arbiter.hear_dead_man(held=held)
        sources.append(period(arbiter)[1])
    assert sources == [Source.TEACHER, Source.LEARNER, Source.TEACHER, Source.TEACHER]


def test_a_person_needs_no_teacher_and_a_silent_person_leaves_it_to_the_teacher():
    arbiter = Arbiter(RULES)
    arbiter.taken_over = True
    arbiter.hear_person(np.array([-1.0]), 0.0)
    assert period(arbiter, advice=None) == (-1.0, Source.HUMAN, "takeover")
    assert period(arbiter, 1.0)[:2] == (ADVICE, Source.TEACHER)


@pytest.mark.parametrize("seed", range(10))
def test_whatever_happens_each_period_has_a_sound_command(seed):
    rng = np.random.default_rng(seed)
    arbiter, previous, sources = armed(max_change=np.array([0.2])), None, set()
    for step in range(500):
        if rng.random() < 0.2:
            arbiter.latch = ""
        arbiter.paused = rng.random() < 0.1
        given = {
            "advice": rng.uniform(-1, 1) if rng.random() < 0.7 else None,
            "proposal": rng.choice([rng.uniform(-1.2, 1.2), math.nan, None], p=[0.8, 0.1, 0.1]),
            "state": rng.normal(0, 0.6),
            "valid": rng.random() < 0.9,
        }
        action, source, _ = period(arbiter, 0.1 * step, **given)
        assert -1 <= action <= 1
        if source is not Source.FALLBACK and previous is not None:
            assert abs(action - previous) <= 0.2 + 1e-12
        if source is Source.LEARNER:
            assert arbiter.armed and given["valid"] and given["advice"] is not None
            assert abs(given["state"]) <= 1
        previous = action
        sources.add(source)
    assert sources == {Source.LEARNER, Source.TEACHER, Source.FALLBACK}


def test_one_stay_beyond_the_limits_is_one_failure_and_is_not_learned_from():
    def sample(code):
        problem = "stale" if code == "?" else ""
        return Sample(state=np.zeros(1), reward=-1.0, failed=code == "x", problem=problem)

    slices = Slices(steps=3, period_sec=0.1)
    slices.start(1, sample("."))
    story = []
    for code in ".xx?x.x":
        observation = slices.step(sample(code), np.zeros(1), Source.TEACHER, armed=True)
        story.append((observation.episode, observation.ending.name[0], observation.valid))
        if observation.ending:
            slices.go_on(observation)
    assert story == [
        (1, "R", True),
        (1, "F", True),
        (2, "R", False),
        (2, "R", False),
        (2, "T", False),
        (3, "R", False),
        (3, "F", True),
    ]
