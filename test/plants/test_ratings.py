import math
from types import SimpleNamespace

import numpy as np
import pytest
from scripted_raters import named

import prsrl_ros
from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Source
from prsrl_ros.plants.ratings import Ratings
from prsrl_ros.robot import Sample
from prsrl_ros.robot.slices import Slices


def test_a_takeover_is_one_bad_and_presses_between_steps_count_for_nothing():
    slices, sample = Slices(5, 0.1, ratings=Ratings(True, True)), Sample(np.zeros(1), -1, False, "")
    slices.start(1, sample)
    slices.ratings.hear(1)
    slices.skip(sample, np.zeros(1))
    drivers = [Source.LEARNER, Source.HUMAN, Source.HUMAN, Source.TEACHER, Source.HUMAN]
    seen = [slices.step(sample, np.zeros(1), driver, True) for driver in drivers]
    assert [(o.rating, o.reward) for o in seen] == [(0, 0), (-1, 0), (0, 0), (0, 0), (-1, 0)]
    assert math.isnan(slices.result().total_reward)
    assert slices.go_on(seen[-1]).rating == 0


def test_a_person_who_pauses_has_taken_over_once():
    ratings, seen = Ratings(takeover_is_bad=True), []
    for driver in (Source.LEARNER, Source.TEACHER, Source.HUMAN, Source.TEACHER, Source.HUMAN):
        seen.append(SimpleNamespace(applied_by=driver))
        ratings.stamp(seen[-1], armed=driver is Source.LEARNER)
    assert [observation.rating for observation in seen] == [0, 0, -1, 0, 0]


def test_the_callers_loop_passes_ratings_on():
    learner = prsrl_ros.Learner(
        lambda _: [0], state_size=1, action_low=[-1], action_high=[1], rating="alone"
    )
    learner.start([0])
    for rating in (1, 1, -1, 1):
        learner.rate(rating)
        learner.step([0], 7.0)
    with pytest.raises(InputError, match="1 for good or -1 for bad, not False"):
        learner.rate(False)
    assert learner.finish([0], 7.0, failed=False).total_reward == 5 * 0.5


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("rating:=alone", "needs rater:=FILE.py:NAME"),
        (f"rater:={named('silent')}", "rater needs rating:=alone or"),
        ("rating:=alone method:=prsrl", "prsrl does not"),
        ("rating:=alone reaction_sec:=[0.8,0.2]", "must be [soonest, latest]"),
        ("rating:=alone bad_button:=0", "are both 0"),
        (f"rating:=alone rater:={named('Mute')}", "needs rate(state, dt)"),
        (f"rating:=alone rater:={named('yes_or_no')}", "must give 1, -1, 0 or None"),
        (f"rating:=added rater:={named('broken')}", "the rater raised ValueError('no glasses')"),
    ],
)
def test_a_mistake_is_named(prsrl, words, cause):
    status, output = prsrl(f"train helicopter episodes:=1 steps:=5 {words}")
    assert status and cause in output
