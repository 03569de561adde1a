"""The bridge against a robot that the test plays: clocks, latched topics, failures and resets."""

import pytest
from graph_harness import rows, wait_until
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float64
from std_srvs.srv import Trigger

from prsrl_interfaces.msg import Decision, Observation
from prsrl_interfaces.srv import Advise

CONFIG = """
teacher: teacher.py:level
steps: 20
record: false
deadline: 0.9
robot:
  rate_hz: 20
  inputs:
    level: {topic: level, type: std_msgs/Float64, max_age_sec: 0.5}
    wanted: {topic: wanted, type: std_msgs/Float64, max_age_sec: .inf}
  state:
    error: {field: level.data, setpoint: wanted.data, soft_limits: 2, limits: 5, weight: 1}
  action:
    valve: {field: data, bounds: [0, 1], stop: 0.125}
  command: {topic: valve, type: std_msgs/Float64}
"""


class Tank:
    def __init__(self, lab, probe):
        self.level = 10.5
        (lab.folder / "teacher.py").write_text("def level(state): return [0.5 - 0.1 * state[0]]")
        (lab.folder / "tank.yaml").write_text(CONFIG)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        probe.node.create_publisher(Float64, "wanted", latched).publish(Float64(data=10.0))
        probe.repeat(Float64, "level", lambda: self.level and Float64(data=self.level), 40)
        self.valve = probe.listen(Float64, "valve")
        self.observations = probe.listen(Observation, "observation")


@pytest.fixture
def tank(lab, probe):
    return Tank(lab, probe)


def test_soft_limits_hand_over_and_a_failure_counts_once_and_latches(lab, probe, tank):
    decisions = probe.decisions()
    settings = {"method": "prsrl", "theta": 100, "sigma": 0.01, "scales": [1]}
    run = lab.launch("hardware", config="tank.yaml", armed=True, out="run", **settings)
    decisions.until(Decision.LEARNER)
    assert tank.valve[0].data == pytest.approx(0.45)

    tank.level = 13.0
    assert {d.reason for d in decisions.next(10, skip=4)} == {"soft_limits"}
    tank.level = 16.0
    assert {d.reason for d in decisions.next(30, skip=4)} == {"failure"}
    assert not probe.switch("arm").success
    tank.level = 10.5
    assert decisions.sources(10) == {Decision.TEACHER}
    episode = decisions.all[-1].episode
    wait_until(lambda: len(rows(lab.folder / "run")) >= episode - 1, "the log")
    failed = [row["note"] for row in rows(lab.folder / "run") if row["failed"] == "1"]
    assert failed == ["failed: error is 6, above its limit of 5"]
    advised = [o for o in tank.observations if o.advice]
    assert any(o.ending for o in advised) and len(advised) > 0.5 * len(tank.observations)
    assert all(o.advice[0] == pytest.approx(max(0.5 - 0.1 * o.state[0], 0)) for o in advised)

    tank.level = None  # a teacher that sees through us goes blind with us
    decisions.until(Decision.FALLBACK)
    wait_until(lambda: tank.valve[-1].data == 0.125, "the stop command")
    tank.level = 1e9
    run.wait_for("level is not usable")
    tank.level = 10.5
    wait_until(lambda: probe.switch("arm").success, "arming")
    decisions.until(Decision.LEARNER)
    assert sum(o.ending == Observation.FAILURE for o in tank.observations) == 1


def test_a_missing_paused_or_rewound_clock_is_no_failure(lab, probe, tank):
    clock = {"sec": 100.0, "step": None}

    def tick():
        if clock["step"] is None:
            return None
        clock["sec"] += clock["step"]
        return Clock(clock=Time(seconds=clock["sec"]).to_msg())

    probe.repeat(Clock, "/clock", tick, 100)
    decisions = probe.decisions()
    run = lab.launch("hardware", config="tank.yaml", use_sim_time=True, armed=True)
    run.wait_for("waiting for /clock to advance")
    assert not tank.valve

    clock["step"] = 0.01
    decisions.next(10)
    clock["step"], reminders = 0.0, run.output.count("waiting for /clock")
    wait_until(lambda: run.output.count("waiting for /clock") > reminders, "a reminder")
    clock["step"] = 0.01
    assert not {"bad_input", "teacher_missing"} & {d.reason for d in decisions.next(10)}

    clock["sec"] -= 50
    run.wait_for("the clock jumped back")
    decisions.until(Decision.TEACHER, "clock_jump")
    assert not any(o.ending == Observation.FAILURE for o in tank.observations)


def losing_replies(service):
    """A list: each entry that is put into it loses one reply."""
    losses, send = [], service.send_response
    service.send_response = lambda *reply: losses.pop() if losses else send(*reply)
    return losses


def test_lost_replies_are_asked_for_again_and_only_an_armed_run_resets(lab, probe, tank):
    resets = []

    def reset(_, response):
        resets.append(tank.level)
        tank.level += 0.25
        response.success = True
        return response

    def advise(_, response):
        response.action = [0.5]
        return response

    lost_resets = losing_replies(probe.node.create_service(Trigger, "refill", reset))
    lost_advice = losing_replies(probe.node.create_service(Advise, "advise", advise))
    (lab.folder / "tank.yaml").write_text(
        CONFIG + "  reset_service: refill\n  reset_timeout_sec: 1\n"
    )
    decisions, log = probe.decisions(), lab.folder / "run"
    run = lab.launch("hardware", config="tank.yaml", teacher="service", method="teacher", out="run")
    decisions.next(5)
    lost_advice.append(1)
    decisions.next(20)
    assert not lost_advice and not resets
    assert {message.data for message in tank.valve} == {0.5}

    lost_resets.append(1)
    wait_until(lambda: probe.switch("arm").success, "arming")
    run.wait_for("has not answered in 1 s: asking again")
    wait_until(
        lambda: len(resets) == 3 and tank.observations[-1].state[0] == 1.25, "the next reset"
    )
    pairs = list(zip(tank.observations, tank.observations[1:], strict=False))
    moved = [after for before, after in pairs if before.state != after.state]
    assert [(after.step, len(after.applied)) for after in moved] == [(0, 0)] * 2

    lost_resets += [1, 1]
    wait_until(lambda: len(resets) == 4, "a reset that is never answered")
    tank.level = 50.0
    wait_until(lambda: any(row["failed"] == "1" for row in rows(log)), "the failure in the log")
    assert not any(row["return"] == "nan" for row in rows(log))


def test_lockstep_asks_again_for_a_reply_that_is_lost_in_mid_run(lab, probe):
    asked = []

    def advise(request, response):
        asked.append(request.observations[-1].step)
        losses.extend([1] if asked[-2:] == [2, 3] else [])
        response.action = [0.0, 0.0, 0.0, 0.23]
        return response

    losses = losing_replies(probe.node.create_service(Advise, "advise", advise))
    lab.launch(teacher="service", method="teacher", episodes=1, steps=6).succeeds()
    assert asked.count(3) == 2
