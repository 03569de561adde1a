"""What the robot receives, whatever the controller, the learner and our own timing do."""

import math

import numpy as np
import pytest
from arbiter_rig import PERIOD, Rig, action_of, twist

from prsrl_ros.learning.experience import Source
from prsrl_ros.robot.outlet import Backing


class Storm:
    """Random advice, silence, stalls, arming and bad input, and the rules that must hold in it."""

    def __init__(self, seed, backing, arming):
        self.rng, self.rig = np.random.default_rng(seed), Rig({}, backing)
        self.arming, self.sent, self.seen = arming, [], set()
        self.heard_sec, self.checked, self.drove = -math.inf, 0, False

    def controller(self):
        speed, turn = self.rng.uniform(-1, 1.5) * self.rng.choice([1, 0.05]), self.rng.normal()
        speed, turn = [(speed, turn), (0.0, 0.0), (math.inf, 0.0)][
            self.rng.choice(3, p=[0.8, 0.19, 0.01])
        ]
        self.sent.append(twist(float(speed), float(turn), len(self.sent)))
        return self.sent[-1]

    def period(self, talking):
        rig, rng = self.rig, self.rng
        if rng.random() < 0.05:
            unheard = []
            for _ in range(rng.integers(2, 9)):
                rig.wait(PERIOD)
                unheard += [self.controller()] if talking else []
                if talking:
                    rig.controller_sends(unheard[-1], heard=False)
                    self.check_stalled(unheard)
            for sent in unheard[-1:]:
                self.heard_sec = rig.now
                self.check(rig.hear(sent))
        if self.arming and rng.random() < 0.3:
            rig.arbiter.latch = "" if rng.random() < 0.9 else "disarmed"
            rig.arbiter.paused = rng.random() < 0.05
            self.check(rig.follow())
        for _ in range(2):
            rig.wait(PERIOD / 2)
            if talking and rng.random() < 0.8:
                self.heard_sec = rig.now
                self.check(rig.controller_sends(self.controller()))
        wishes = [rng.normal(0, 1, 2), None, "gate", [math.nan, 0.0]]
        wish, valid = wishes[rng.choice(4, p=[0.85, 0.05, 0.05, 0.05])], rng.random() < 0.95
        verdict = rig.decide(wish, rng.normal(0, 0.5), valid)
        assert verdict.source is not Source.LEARNER or (valid and wish is not None)
        self.check(verdict)

    def check_stalled(self, unheard):
        """Only our multiplexer can act for us. It keeps no message waiting for a period."""
        if self.rig.backing is Backing.OURS and len(unheard) > 1:
            still_stopped = len(unheard) == 2 and not action_of(self.rig.got[-1]).any()
            assert self.rig.got[-1] in unheard[-2:] or still_stopped
        self.checked = len(self.rig.got)

    def check(self, verdict):
        rig = self.rig
        new, self.checked = rig.got[self.checked :], len(rig.got)
        self.seen.add(verdict.source)
        if verdict.source is Source.FALLBACK:
            assert self.drove
            assert rig.now - self.heard_sec > 3 * PERIOD - 1e-9
            assert new[-1] == twist(0.0, 0.0, self.sent[-1].number)
        elif verdict.source is Source.LEARNER:
            advice, action = action_of(self.sent[-1]), action_of(new[-1])
            assert rig.arbiter.armed and advice.any()
            assert new[-1] == twist(*action, self.sent[-1].number)
            assert abs(action[0] - advice[0]) <= 0.375 * min(abs(advice[0]), 1) + 1e-12
            assert abs(action[1] - advice[1]) <= 1 + 1e-12
            assert (abs(action) <= np.maximum([1, 2], abs(advice))).all()
        else:
            assert all(got == self.sent[int(got.number)] for got in new)
            if rig.now == self.heard_sec:
                assert rig.got[-1] == self.sent[-1]
            elif not self.drove:
                assert not new
        if verdict.reason != "teacher_late" and (
            len(verdict.action) or verdict.source is Source.NONE
        ):
            self.drove = verdict.source in (Source.LEARNER, Source.FALLBACK)

    def blow(self):
        talking = True
        for _ in range(600):
            talking ^= self.rng.random() < (0.08 if talking else 0.15)
            self.period(talking)
        return self


@pytest.mark.parametrize("backing", [Backing.NONE, Backing.OURS], ids=["relay", "multiplexer"])
@pytest.mark.parametrize("seed", range(5))
def test_whatever_happens_we_are_transparent_and_stops_are_obeyed(seed, backing):
    storm = Storm(seed, backing, arming=True).blow()
    assert storm.seen == {Source.NONE, Source.TEACHER, Source.LEARNER, Source.FALLBACK}


@pytest.mark.parametrize("seed", range(3))
def test_unarmed_the_robots_log_is_the_controllers(seed):
    storm = Storm(seed, Backing.OURS, arming=False).blow()
    assert storm.rig.got == storm.sent
