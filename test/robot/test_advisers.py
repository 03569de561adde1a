"""What the robot receives when it has two controllers."""

import numpy as np
import pytest
from arbiter_rig import NO_RATE_LIMIT, PERIOD, Rig, action_of, each_backing, twist

from prsrl_ros.learning.experience import Source
from prsrl_ros.robot.outlet import Backing

FIRST, SECOND, STOP = twist(0.5, 0.1, 1), twist(0.8, -0.3, 2), twist(0.0, 0.0, 3)


class Pair(Rig):
    def __init__(self, backing):
        super().__init__(NO_RATE_LIMIT, backing, teachers=2)
        self.arbiter.latch = ""

    def both(self, first=FIRST, second=SECOND, correction="gate", teacher=1, periods=2, **seen):
        """None is silence."""
        for _ in range(periods):
            self.wait(PERIOD)
            if first is not None:
                self.controller_sends(first)
            if second is not None:
                self.hear(second, 1)
            verdict = self.decide(correction, teacher=teacher, **seen)
        return verdict


@each_backing
def test_the_chosen_controller_drives_and_it_is_the_one_that_is_corrected(backing):
    rig = Pair(backing)
    assert rig.both().teacher == 1 and rig.got[-1] == SECOND
    count = len(rig.got)
    assert rig.both(correction=[0.1, 0.2]).source is Source.LEARNER
    assert action_of(rig.got[-1]) == pytest.approx([0.9, -0.1])
    assert {message.number for message in rig.got[count:]} == {SECOND.number}
    assert rig.both(teacher=0, periods=1).teacher == 0 and rig.got[-1] == FIRST


@each_backing
@pytest.mark.parametrize("cause", ["late", "soft limits", "invalid", "paused", "disarmed"])
def test_the_first_controller_has_the_robot_whenever_the_learner_may_not_drive(backing, cause):
    rig = Pair(backing)
    rig.both(correction=[0.1, 0.2])
    rig.arbiter.paused, rig.arbiter.latch = cause == "paused", "disarmed" * (cause == "disarmed")
    seen = {"state": 2.0 * (cause == "soft limits"), "valid": cause != "invalid"}
    verdict = rig.both(correction=None if cause == "late" else [0.1, 0.2], periods=1, **seen)
    assert (verdict.source, verdict.teacher, rig.got[-1]) == (Source.TEACHER, 0, FIRST)


@each_backing
@pytest.mark.parametrize("silent", [0, 1])
def test_a_silent_controller_gives_way_to_the_other_and_the_run_stays_armed(backing, silent):
    rig = Pair(backing)
    rig.both(teacher=silent)
    sent = [None if teacher == silent else each for teacher, each in enumerate((FIRST, SECOND))]
    verdict = rig.both(*sent, teacher=silent, periods=6)
    assert verdict.teacher == 1 - silent and rig.got[-1] == sent[1 - silent] and rig.arbiter.armed


@each_backing
@pytest.mark.parametrize("ending", ["silence", "disarming"])
def test_the_robot_is_stopped_when_the_spare_controller_goes_too(backing, ending):
    rig = Pair(backing)
    rig.both()
    rig.both(None, periods=6)
    count = len(rig.got)
    rig.arbiter.latch = "disarmed" * (ending == "disarming")
    assert rig.both(None, None if ending == "silence" else SECOND, periods=6).reason == (
        "teacher_missing"
    )
    rig.wait(10 * PERIOD)
    assert not action_of(rig.got[-1]).any() and FIRST not in rig.got[count:]


@each_backing
@pytest.mark.parametrize(("stopper", "chosen"), [(0, 1), (1, 0)])
def test_a_stop_holds_until_its_controller_commands_again(backing, stopper, chosen):
    rig = Pair(backing)
    rig.both(correction=[0.1, 0.2], teacher=chosen)
    rig.hear(STOP, 1) if stopper else rig.controller_sends(STOP)
    count = len(rig.got) - 1
    sent = [None if teacher == stopper else each for teacher, each in enumerate((FIRST, SECOND))]
    assert rig.both(*sent, correction=[0.1, 0.2], teacher=chosen, periods=20).reason == "idle"
    assert all(message == STOP for message in rig.got[count:])
    assert rig.both(correction=[0.1, 0.2], teacher=chosen).source is Source.LEARNER


def test_a_stop_that_crosses_the_other_controllers_command_is_not_lost():
    rig = Pair(Backing.OURS)
    rig.both(teacher=0)
    rig.controller_sends(STOP, heard=False)
    assert rig.decide("gate", teacher=1).teacher == 1
    rig.hear(STOP)
    assert rig.got[-1] == STOP


def test_if_we_die_the_first_controller_has_the_robot_without_a_further_word():
    rig = Pair(Backing.OURS)
    rig.both()
    rig.wait(3 * PERIOD)
    assert rig.got[-2:] == [SECOND, FIRST]


@pytest.mark.parametrize("backing", [Backing.NONE, Backing.OURS], ids=["relay", "multiplexer"])
@pytest.mark.parametrize("seed", range(4))
def test_in_any_order_of_events_every_stop_is_obeyed_and_only_armed_is_there_a_choice(
    seed, backing
):
    rng, rig = np.random.default_rng(seed), Pair(backing)
    sent, last, talking, drivers = [], [None, None], np.ones(2, dtype=bool), set()
    for _ in range(3000):
        count, teacher = len(rig.got), rng.integers(3)
        rig.wait(PERIOD / 3)
        talking ^= rng.random(2) < np.where(talking, 0.02, 0.05)
        if rng.random() < 0.05:
            rig.arbiter.latch = "" if rng.random() < 0.8 else "disarmed"
            verdict = rig.follow()
        elif teacher == 2 or not talking[teacher]:
            verdict = rig.decide(rng.normal(0, 0.3, 2), teacher=int(rng.integers(2)))
        else:
            moves = rng.random() < 0.9
            last[teacher] = twist(moves * rng.uniform(0.1, 1), moves * rng.normal(), len(sent))
            sent.append((teacher, last[teacher]))
            verdict = rig.hear(last[1], 1) if teacher else rig.controller_sends(last[0])
        drivers.add((verdict.source, verdict.teacher))
        if not rig.got:
            continue
        whose, original = sent[int(rig.got[-1].number)]
        stops = [each is not None and not action_of(each).any() for each in last]
        if stops[0] or (stops[1] and rig.arbiter.armed):
            assert not action_of(rig.got[-1]).any()
        if verdict.source is Source.LEARNER:
            assert original == last[verdict.teacher] and rig.arbiter.armed
        elif verdict.source is Source.TEACHER and rig.got[count:]:
            assert rig.got[-1] == last[verdict.teacher]
        if not rig.arbiter.armed and whose and rig.got[count:]:
            assert not action_of(rig.got[-1]).any()
    assert drivers >= {(who, k) for who in (Source.TEACHER, Source.LEARNER) for k in (0, 1)}
