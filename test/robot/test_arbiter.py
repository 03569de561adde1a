"""What the robot receives, whatever the controller, the learner and our own timing do."""

import math
from copy import deepcopy

import numpy as np
import pytest
from robot_mappings import REMOVED, message, rover

from prsrl_ros.learning.actor import Choice
from prsrl_ros.learning.experience import EMPTY, Ending, Observation, Source
from prsrl_ros.learning.task import Box, Task
from prsrl_ros.robot.advice import Presence
from prsrl_ros.robot.allowance import Allowance
from prsrl_ros.robot.arbiter import Arbiter, Verdict
from prsrl_ros.robot.downstream import Downstream
from prsrl_ros.robot.outlet import Backing, Outlet
from prsrl_ros.robot.rules import Rules
from prsrl_ros.robot.switch import Switch

PERIOD = 0.1
UNIT = Box(np.array([-1.0]), np.array([1.0]))
NO_RATE_LIMIT = {"action.speed.rate_limit": REMOVED}
NO_STOP = {"action.speed.stop": REMOVED, "action.turn.stop": REMOVED}


def twist(speed, turn=0.1, number=0):
    """The rover's bounds are [-0.5, 1] and ±2. `linear.y` is no action."""
    return message(linear={"x": speed, "y": math.inf}, angular={"z": turn}, number=str(number))


def action_of(sent):
    return np.array([sent.linear.x, sent.angular.z])


class Rig:
    """The bridge's parts and the multiplexer's, joined by calls in the place of topics."""

    def __init__(self, changes=NO_RATE_LIMIT, backing=Backing.NONE, streams=True):
        config = rover(changes)
        bounds = Box(np.array(config.spec.action_low), np.array(config.spec.action_high))
        self.rules = Rules(
            task=Task(actions=bounds, limits=UNIT, soft_limits=UNIT, scales=None),
            period_sec=PERIOD,
            stop=config.stop_command and np.array(config.stop_command),
            max_change=np.array(config.rate_limits) * PERIOD,
            advice_max_age_sec=3 * PERIOD,
            allowance=Allowance(config.action),
            teacher_streams=streams,
            has_dead_man=config.deadman is not None,
        )
        self.now, self.got = 0.0, []
        self.arbiter, self.switch = Arbiter(self.rules), Switch(self.got.append)
        self._outlet = Outlet(config.command, self.rules, lambda: twist(0.0, 0.0), self)
        self._outlet.backing = self.backing = backing

    def publish(self, sent):
        self.got.append(deepcopy(sent))

    def override(self, sent, corrects):
        if sent is None:
            self.switch.release(self.now)
        else:
            self.switch.override(deepcopy(sent), corrects, PERIOD, self.now)

    def time_ns(self):
        return round(self.now * 1e9)

    def wait(self, sec):
        end = self.now + sec
        if self.switch.due_sec <= end:
            self.now = self.switch.due_sec
            self.switch.release(self.now)
        self.now = end

    def controller_sends(self, sent, *, heard=True):
        if self.backing is Backing.OURS:
            self.switch.hear_controller(deepcopy(sent), self.now)
        return self.hear(sent) if heard else None

    def hear(self, sent):
        self._outlet.hear_teacher(deepcopy(sent), self.now)
        if np.isfinite(action_of(sent)).all():
            self.arbiter.hear_teacher(action_of(sent), self.now, self.now)
        else:
            self.arbiter.advice.refuse()
        return self.follow() if self.rules.teacher_streams else None

    def follow(self):
        verdict = self.arbiter.command(self.now)
        self._outlet.send(verdict, self.now)
        return verdict

    def decide(self, correction, state=0.0, valid=True):
        """`correction` is None from a late learner, and "gate" from one that calls the teacher."""
        arbiter = self.arbiter
        advice = arbiter.advice.action if arbiter.presence(self.now) is Presence.LIVE else EMPTY
        seen = (np.array([state]), 0.0, Ending.RUNNING, EMPTY, Source.NONE, PERIOD, valid, advice)
        arbiter.open(Observation(1, 1, *seen), self.now)
        if isinstance(correction, str):
            arbiter.proposal = Choice(Source.TEACHER, "sigmoid", 0.0, 1.0, EMPTY)
        elif correction is not None and len(advice):
            action = np.resize(advice, len(correction)) + correction
            arbiter.proposal = Choice(Source.LEARNER, "known", 0.0, 0.0, action)
        verdict = arbiter.decide(self.now, deadline=False) or arbiter.decide(
            self.now, deadline=True
        )
        self._outlet.send(verdict, self.now)
        return verdict

    def period(self, sent, correction=(0.1, 0.2), **observation):
        """The robot's last action, and the period's source and reason. None is silence."""
        self.wait(PERIOD)
        if sent is not None:
            self.controller_sends(sent)
        verdict = self.decide(correction, **observation)
        last = pytest.approx(action_of(self.got[-1]).tolist()) if self.got else None
        return last, verdict.source, verdict.reason

    def driving(self, sent=None):
        self.arbiter.latch = ""
        self.period(twist(0.7, 0.3))
        assert self.period(sent or twist(0.8))[1] is Source.LEARNER
        return self


@pytest.fixture(params=Backing, ids=lambda backing: backing.name)
def backing(request):
    return request.param


def test_the_learner_acts_only_once_it_is_armed():
    rig = Rig()
    assert rig.period(twist(0.8)) == ([0.8, 0.1], Source.TEACHER, "shadow")
    assert rig.driving().period(twist(0.8)) == ([0.9, 0.3], Source.LEARNER, "known")


def test_behind_another_multiplexer_an_unarmed_run_is_silent():
    assert Rig(backing=Backing.OTHER).period(twist(0.8)) == (None, Source.TEACHER, "shadow")


@pytest.mark.parametrize(
    ("trouble", "reason"),
    [
        ({"correction": None}, "learner_late"),
        ({"correction": [math.nan, 0.0]}, "bad_command"),
        ({"correction": [0.1, 0.1, 0.1]}, "bad_command"),
        ({"correction": "gate"}, "sigmoid"),
        ({"state": 1.5}, "soft_limits"),
        ({"valid": False}, "invalid_observation"),
    ],
)
def test_the_teacher_takes_a_doubtful_period_and_the_learner_the_next(backing, trouble, reason):
    rig = Rig(backing=backing).driving()
    assert rig.period(twist(0.8), **trouble) == ([0.8, 0.1], Source.TEACHER, reason)
    assert rig.period(twist(0.8))[1] is Source.LEARNER


def test_the_rate_limit_binds_the_correction_and_never_the_controller():
    rig = Rig({"action.speed.rate_limit": 1, "action.speed.kind": "effort"}).driving()
    assert rig.period(twist(0.5), [0.3, 0])[0] == [0.7, 0.1]
    assert rig.period(twist(-0.5), [0.3, 0])[0] == [-0.2, 0.1]
    assert rig.period(twist(0.5), "gate") == ([0.7, 0.1], Source.LEARNER, "sigmoid")
    rig.arbiter.disarm("disarmed")
    rig.follow()
    assert rig.got[-1] == twist(0.5)


def test_advice_beyond_the_bounds_is_not_pulled_back():
    rig = Rig().driving()
    assert rig.period(twist(1.8), [0.1, 0.2])[0] == [1.8, 0.3]
    assert rig.period(twist(1.8), [-0.8, 0.2])[0] == [1.8, 0.3]  # as a learner clips it


def test_the_robot_slows_down_with_the_controller_and_still_steers():
    rig = Rig().driving()
    assert rig.period(twist(0.8, 0.0), [9, 9])[0] == [1.0, 0.8]
    assert rig.period(twist(0.1, 0.0), [9, 9])[0] == [0.1375, 0.1]
    assert rig.period(twist(0.1, 0.0), [-9, 0])[0] == [0.0625, 0.0]
    assert rig.period(twist(0.0, 1.0), [9, 9])[0] == [0.0, 1.5]  # turning on the spot


def test_an_effort_keeps_its_correction_through_zero_but_not_at_the_stop():
    rig = Rig(NO_RATE_LIMIT | {"action.speed.unit": "N", "action.turn.unit": "Nm"}).driving()
    assert rig.period(twist(0.0, 1e-9), [0.3, -9])[0] == [0.3, -1.0]
    assert rig.period(twist(0.0, 0.0)) == ([0.0, 0.0], Source.TEACHER, "teacher_stops")


def test_a_position_stays_still_while_the_controller_holds_it(backing):
    keys = {"kind": "position", "stop": "hold", "max_correction": 0.2}
    changes = {f"action.{name}.{k}": x for name in ("speed", "turn") for k, x in keys.items()}
    rig = Rig(NO_RATE_LIMIT | changes, backing).driving()
    assert rig.period(twist(0.0, 0.0), [0.1, 0.5])[0] == [0.1, 0.2]
    assert rig.period(twist(0.0, 0.0), [-0.1, 0.0])[0] == [0.1, 0.2]
    assert [rig.period(None) for _ in range(5)][-1] == ([0.0, 0.0], Source.TEACHER, "idle")
    assert rig.arbiter.armed
    assert [rig.period(twist(0.0, 0.0)) for _ in range(3)][-1][1:] == (
        Source.TEACHER,
        "teacher_holds",
    )


@pytest.mark.parametrize(
    ("action", "kind", "most"),
    [
        ({"field": "twist.linear.x"}, "speed", 1.0),
        ({"field": "data"}, "speed", 1.0),
        ({"field": "data", "unit": "rad/s"}, "speed", 1.0),
        ({"field": "velocity[force_joint]"}, "speed", 1.0),
        ({"field": "drive.steering_angle"}, "position", 0.08),
        ({"field": "data", "stop": "hold"}, "position", 0.08),
        ({"field": "data", "stop": "hold", "unit": "N m"}, "effort", 1.0),
        ({"field": "data", "stop": 0.5}, "effort", 1.0),
        ({"field": "yawspeed"}, "steering", 1.0),
    ],
)
def test_an_actions_kind_follows_from_its_field_unit_or_stop(action, kind, most):
    (entry,) = rover({"action": {"only": {"bounds": 2, **action}}}).action
    assert (entry.kind.value, entry.max_correction) == (kind, most)


@pytest.mark.parametrize("changes", [{}, NO_STOP])
def test_a_controller_that_stops_and_falls_silent_is_idle(backing, changes):
    rig = Rig(NO_RATE_LIMIT | changes, backing).driving()
    rig.period(twist(0.0, 0.0))
    count = len(rig.got)
    assert [rig.period(None) for _ in range(20)][-1] == ([0, 0], Source.TEACHER, "idle")
    assert len(rig.got) == count
    assert [rig.period(twist(0.8))[1] for _ in range(2)] == [Source.TEACHER, Source.LEARNER]


@pytest.mark.parametrize(("stop", "sent"), [(0.25, 0.25), ("hold", 0.8)])
def test_a_controller_that_dies_under_us_gets_the_stop_in_its_own_last_message(backing, stop, sent):
    last = twist(0.8, number=7)
    last.timestamp = 5_000_000
    rig = Rig(NO_RATE_LIMIT | {"action.speed.stop": stop}, backing).driving(last)
    story = [rig.period(None) for _ in range(6)]
    assert story[-1] == ([sent, 0.0], Source.FALLBACK, "teacher_missing")
    assert (rig.got[-1].linear.y, rig.got[-1].number) == (math.inf, "7")
    assert rig.got[-1].timestamp == 5_600_000
    count = len(rig.got)
    rig.wait(10 * PERIOD)  # we die too, and the dead controller's command must not come back
    assert len(rig.got) == count
    assert rig.period(twist(0.6)) == ([0.6, 0.1], Source.TEACHER, "teacher_missing")


def test_a_stop_that_leaves_something_else_moving_is_sent_only_once(backing):
    last = twist(0.8)
    last.linear.y = 0.5
    rig = Rig(backing=backing).driving(last)
    for _ in range(10):
        rig.period(None)
    assert [(got.linear.x, got.linear.y) for got in rig.got if got.linear.x < 0.5] == [(0, 0.5)]


def test_without_a_stop_the_robot_is_left_with_the_controllers_last_message(backing):
    rig = Rig(NO_RATE_LIMIT | NO_STOP, backing).driving()
    assert [rig.period(None) for _ in range(6)][-1] == ([0.8, 0.1], Source.NONE, "teacher_missing")


def test_a_stall_of_ours_is_not_the_controllers_silence(backing):
    rig = Rig(backing=backing).driving()
    rig.wait(15 * PERIOD)
    count = len(rig.got)
    assert rig.decide(None).reason == "teacher_late"
    assert len(rig.got) == count
    assert rig.period(twist(0.8))[1] is Source.LEARNER


def test_a_teacher_that_answers_us_always_gets_its_stop():
    rig = Rig(streams=False)
    assert rig.period(twist(0.8)) == ([0.8, 0.1], Source.TEACHER, "shadow")
    assert [rig.period(None) for _ in range(4)][-1] == ([0, 0], Source.FALLBACK, "teacher_missing")


def test_the_multiplexer_takes_the_robot_back_from_a_dead_run():
    rig = Rig(backing=Backing.OURS).driving()
    rig.wait(2.6 * PERIOD)
    assert rig.got[-1] == twist(0.8)
    rig.driving().controller_sends(twist(0.0, 0.0), heard=False)
    rig.wait(PERIOD)
    assert rig.got[-1] == twist(0.0, 0.0)


def test_letting_go_of_the_dead_man_button_latches():
    rig = Rig({"deadman": {"topic": "joy", "button": 0}})
    rig.arbiter.latch, sources = "", []
    for held in (False, True, False, True):
        rig.arbiter.hear_dead_man(held=held)
        sources.append(rig.period(twist(0.8))[1])
    assert sources == [Source.TEACHER, Source.LEARNER, Source.TEACHER, Source.TEACHER]


def test_a_person_needs_no_teacher_and_a_silent_person_leaves_it_to_the_teacher():
    rig = Rig()
    rig.arbiter.taken_over = True
    rig.arbiter.hear_person(np.array([-9.0, 0.0]), 0.0)
    verdict = rig.decide(None)
    assert (verdict.action.tolist(), verdict.source) == ([-9.0, 0.0], Source.HUMAN)
    assert [rig.period(twist(0.8)) for _ in range(6)][-1][:2] == ([0.8, 0.1], Source.TEACHER)


def test_a_smoother_is_told_from_someone_else_who_drives():
    downstream, ours = Downstream(Rig().rules, 0.25), np.array([0.8, 0.0])
    downstream.note_sent(np.zeros(2), 0.0)
    story = []
    for step, speed in enumerate([0.1, 0.2, 0.3, 0.4, 0.5, 0.0, 0.0, 0.8]):
        downstream.note_sent(ours, step * PERIOD)
        downstream.hear(np.array([speed, 0.0]), step * PERIOD)
        applied = downstream.applied(Verdict(ours, Source.LEARNER, ""), step * PERIOD)
        assert applied.action[0] == speed
        story.append(applied.source.name[0])
    assert "".join(story) == "LLLLLHHL"
    assert downstream.applied(Verdict(ours, Source.LEARNER, ""), 2.0) is None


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
