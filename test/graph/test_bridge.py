"""The bridge against a robot that the test plays: clocks, latched topics, failures and resets."""

import pytest
from graph_harness import rows, wait_until
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float64
from std_srvs.srv import Trigger

from prsrl_interfaces.msg import Decision, Observation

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
    assert {d.reason for d in decisions.next(45, skip=4)} == {"failure"}
    assert not probe.switch("arm").success
    tank.level = 10.5
    assert decisions.sources(10) == {Decision.TEACHER}
    assert sum(int(row["failed"]) for row in rows(lab.folder / "run")) == 1

    tank.level = None  # a teacher that sees through us goes blind with us
    decisions.until(Decision.FALLBACK)
    wait_until(lambda: tank.valve[-1].data == 0.125, "the stop command")
    tank.level = 1e9
    run.wait_for("level is not usable")
    tank.level = 10.5
    wait_until(lambda: probe.switch("arm").success, "arming")
    decisions.until(Decision.LEARNER)
    assert sum(o.ending == Observation.FAILURE for o in tank.observations) == 1


@pytest.mark.parametrize("method", ["guided", "prsrl"])
def test_a_missing_paused_or_rewound_clock_is_no_failure(lab, probe, tank, method):
    clock = {"sec": 100.0, "step": None}

    def tick():
        if clock["step"] is None:
            return None
        clock["sec"] += clock["step"]
        return Clock(clock=Time(seconds=clock["sec"]).to_msg())

    probe.repeat(Clock, "/clock", tick, 100)
    decisions = probe.decisions()
    run = lab.launch("hardware", config="tank.yaml", use_sim_time=True, armed=True, method=method)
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


def test_the_reset_service_is_called_between_episodes_and_not_learned_across(lab, probe, tank):
    resets = []

    def reset(_, response):
        resets.append(tank.level)
        tank.level += 0.25
        response.success = True
        return response

    probe.node.create_service(Trigger, "refill", reset)
    (lab.folder / "tank.yaml").write_text(CONFIG + "  reset_service: refill\n")
    lab.launch("hardware", config="tank.yaml", episodes=3, method="prsrl").succeeds()
    assert resets == [10.5, 10.75]
    pairs = list(zip(tank.observations, tank.observations[1:], strict=False))
    moved = [(a, b) for a, b in pairs if a.state != b.state]
    assert len(moved) == 2
    assert not any(a.valid and b.valid for a, b in moved)
