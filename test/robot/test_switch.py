"""The multiplexer on its own, under a run that may ask for anything and die at any moment."""

import json
import math
from copy import deepcopy

import numpy as np
import pytest
from arbiter_rig import PERIOD, action_of, twist

from prsrl_ros.errors import InputError
from prsrl_ros.learning.task import Box
from prsrl_ros.robot.offset import Corrector, Offset
from prsrl_ros.robot.switch import CLAIM_PERIODS, Switch

MAX_AGE = 3 * PERIOD
BOUNDS, MOST = np.array([1.0, 2.0]), np.array([0.3, 0.5])
ACTIONS = {
    "speed": {"field": "linear.x", "bounds": 1, "max_correction": 0.3},
    "turn": {"field": "angular.z", "bounds": 2, "max_correction": 0.5},
}
PERSON = twist(0.25, 0.25, number=-1)


class Bench:
    """Checks each message as the robot gets it, by what was asked for and not by the switch."""

    def __init__(self):
        self.switch, self.corrector = Switch(self.receive), Corrector.parse(json.dumps(ACTIONS))
        self.now, self.heard, self.sent, self.got = 0.0, -math.inf, [], []
        self.keep, self.corrects_until, self.overrides_until = None, -math.inf, -math.inf
        self.corrected = self.ruled = 0

    def receive(self, message):
        self.got.append(message)
        if message is PERSON or message == self.sent[-1]:
            return
        advice, action = action_of(self.sent[-1]), action_of(message)
        assert message == twist(*action, self.sent[-1].number)
        assert self.now <= self.corrects_until and self.now - self.heard <= MAX_AGE
        assert np.isfinite(advice).all() and advice.any()
        pace = np.minimum(abs(advice) / BOUNDS, 1)
        assert (abs(action - advice) <= MOST * [pace[0], pace.max()] + 1e-12).all()
        assert self.keep.contains(action) if self.keep else True
        assert self.keep or (abs(action) <= np.maximum(BOUNDS, abs(advice))).all()
        self.corrected, self.ruled = self.corrected + 1, self.ruled + bool(self.keep)

    def edit(self, message):
        message = deepcopy(message)
        return message if self.corrector.correct(message) else None

    def wait(self, sec):
        end = self.now + sec
        if self.switch.due_sec <= end:
            self.now = self.switch.due_sec
            self.switch.release(self.now)
        self.now = end
        if self.got and end > self.corrects_until:
            assert self.got[-1] is PERSON or self.got[-1] in self.sent[::-1]

    def controller(self, speed, turn):
        self.sent.append(twist(speed, turn, len(self.sent)))
        self.heard, count = self.now, len(self.got)
        self.switch.hear_controller(self.sent[-1], self.now)
        if self.now > self.overrides_until:
            assert len(self.got) == count + 1 and self.got[-1].number == self.sent[-1].number

    def correct(self, amount, keep=None, lasts=2 * PERIOD):
        self.keep = keep
        if self.now - self.heard <= MAX_AGE:
            self.corrects_until, self.overrides_until = self.now + lasts, -math.inf
        self.corrector.use(Offset(np.array(amount), keep))
        self.switch.correct(self.edit, lasts, MAX_AGE, self.now)

    def override(self):
        self.corrects_until, self.overrides_until = -math.inf, self.now + CLAIM_PERIODS * PERIOD
        self.switch.override(PERSON, PERIOD, self.now)

    def release(self):
        self.corrects_until = self.overrides_until = -math.inf
        self.switch.release(self.now)


@pytest.mark.parametrize("seed", range(8))
def test_stops_allowance_rules_and_expiry_hold_in_any_order_of_events(seed):
    rng, bench = np.random.default_rng(seed), Bench()
    for event in rng.choice(6, 1500, p=[0.3, 0.07, 0.02, 0.53, 0.04, 0.04]):
        bench.wait(PERIOD * rng.exponential(0.4 if rng.random() < 0.95 else 4))
        if event == 0:
            bench.controller(*(rng.normal(0, 1, 2) * rng.choice([1, 0.02])).tolist())
        elif event in (1, 2):
            bench.controller(0.0 if event == 1 else math.inf, 0.0)
        elif event == 3:
            rule = Box(
                np.array([-math.inf, rng.uniform(-2, 0)]), np.array([rng.random(), math.inf])
            )
            amount, lasts = rng.normal(0, 1, 2), rng.uniform(0, 2 * PERIOD)
            bench.correct(amount, rule if rng.random() < 0.4 else None, lasts)
        else:
            (bench.override if event == 4 else bench.release)()
    assert bench.corrected > 200 and bench.ruled > 30


def driving():
    bench = Bench()
    bench.controller(0.5, 0.0)
    bench.correct([0.1, 0.0])
    assert bench.got[-1] == twist(0.6, 0.0)
    return bench


def test_after_a_stop_the_controller_keeps_the_robot_until_the_run_speaks_again():
    bench = driving()
    bench.controller(0.0, 0.0)
    bench.correct([0.1, 0.0])  # which was sent before the run heard of the stop
    bench.controller(0.5, 0.0)
    assert bench.got[-2:] == bench.sent[-2:]


def test_a_correction_that_shrank_with_the_speed_does_not_grow_back():
    bench = driving()
    bench.controller(0.1, 0.0)
    bench.controller(0.5, 0.0)
    assert [got.linear.x for got in bench.got[-2:]] == pytest.approx([0.13, 0.53])


def test_an_old_command_is_not_kept_alive_by_a_run_that_hears_newer_ones():
    bench = driving()
    for _ in range(20):
        bench.wait(PERIOD)
        bench.correct([0.1, 0.0])
    assert len(bench.got) <= 6 and bench.got[-1] == bench.sent[-1]


@pytest.mark.parametrize("span_sec", [math.nan, math.inf, -1.0, 1e300])
def test_a_claim_that_would_never_end_is_refused(span_sec):
    bench = driving()
    with pytest.raises(InputError, match="its time must be"):
        bench.switch.correct(bench.edit, span_sec, MAX_AGE, bench.now)
    with pytest.raises(InputError, match="its time must be"):
        bench.switch.override(PERSON, span_sec, bench.now)
    assert bench.switch.due_sec == 2 * PERIOD


@pytest.mark.parametrize("amount", [[0.1], [0.1, math.nan], [0.1, 0.1, 0.1]])
def test_an_unsound_correction_is_refused(amount):
    with pytest.raises(InputError, match="2 finite numbers"):
        driving().correct(amount)


@pytest.mark.parametrize("actions", ["", "[]", "{}", "null", '{"u": 1}', '{"u": {"field": "x"}}'])
def test_unsound_actions_are_refused(actions):
    with pytest.raises(InputError, match=r"robot\.action"):
        Corrector.parse(actions)
