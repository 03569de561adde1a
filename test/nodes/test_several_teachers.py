"""Several controllers and a rule, against real processes."""

from geometry_msgs.msg import Twist, Vector3
from graph_harness import rows, wait_until
from mock_base import MockBase

from prsrl_interfaces.msg import Decision, Observation
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import train

TEACHERS = """
from prsrl_ros.plants import helicopter_teacher

class Fitful:
    steps = 0

    def advise(self, state, dt, applied):
        self.steps += 1
        return None if 5 < self.steps <= 10 else helicopter_teacher(state)

def heavier(state):
    return helicopter_teacher(state) + [0, 0, 0, 0.01]
"""
SPARE_MARK = -1.0


def test_the_spare_controller_drives_only_an_armed_robot_and_its_stop_is_obeyed(lab, probe):
    base, decisions, spare = MockBase(lab, probe), probe.decisions(), {"speed": 0.3}
    probe.repeat(
        Twist,
        "cmd_vel_spare",
        lambda: Twist(linear=Vector3(x=spare["speed"]), angular=Vector3(x=SPARE_MARK)),
    )
    run = lab.launch(
        "hardware", config="base.yaml", other_teachers="topic:cmd_vel_spare", method="teacher"
    )
    run.wait_for("shadow mode")
    base.connect()

    def robot_has(speed):
        wait_until(lambda: base.got[-1][1].linear.x == speed, f"a speed of {speed}")

    base.speed, spare["speed"] = 0.6, 0.0
    base.more(20)
    assert len(base.got) > 10 and {message.linear.x for _, message in base.got} == {0.6}

    wait_until(lambda: probe.switch("arm").success, "arming")
    assert decisions.until(Decision.TEACHER, "teacher_stops").teacher == 1
    robot_has(0.0)

    spare["speed"] = 0.3
    wait_until(lambda: base.got[-1][1].linear.x, "motion")
    base.speed = None
    robot_has(0.3)
    assert {(d.source, d.teacher) for d in decisions.next(10, skip=10)} == {(Decision.TEACHER, 1)}

    base.speed = 0.0
    robot_has(0.0)
    assert base.got[-1][1].angular.x != SPARE_MARK and "disarmed" not in run.output


def two_teachers(lab):
    (file := lab.folder / "teachers.py").write_text(TEACHERS)
    return {"teacher": f"{file}:Fitful", "other_teachers": f"{file}:heavier", "steps": 20}


def test_in_lockstep_the_graph_chooses_and_keeps_rules_as_one_process_does(lab):
    rules = "{steady: {when: 'velocity_down > -100', keep: {collective: [0.2, 0.25]}}}"
    settings = two_teachers(lab) | {"episodes": 9, "method": "prsrl", "rules": rules}
    assert lab.launch(**settings, out="graph").wait() == 0
    train(resolve(settings | {"out": lab.folder / "alone"}))
    assert rows(lab.folder / "graph") == rows(lab.folder / "alone")


def test_in_real_time_the_next_teacher_drives_while_the_first_is_silent(lab, probe):
    decisions, observations = probe.decisions(), probe.listen(Observation, "observation")
    lab.launch(**two_teachers(lab), episodes=10_000, realtime=True, rate_hz=20, deadline=0.9)
    seen = decisions.next(45)
    assert {decision.teacher for decision in seen} == {0, 1}
    assert {decision.source for decision in seen} == {Decision.TEACHER}
    assert any(len(observation.all_advice) == 8 for observation in observations)
