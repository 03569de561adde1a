"""What a robot behind our multiplexer receives, and what the checks say of its wiring."""

import os
import signal
import time

import rclpy
from geometry_msgs.msg import PointStamped, Twist, Vector3
from graph_harness import wait_until
from mock_base import PERIOD_SEC, MockBase
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from std_srvs.srv import Trigger

from prsrl_interfaces.msg import Decision, Observation
from prsrl_ros.nodes.command_subscription import CommandSubscription
from prsrl_ros.nodes.topics import Topic

SLACK_SEC = 0.3  # for a busy machine; benchmarks/handover.py has the real figures


def test_the_robot_gets_only_what_its_controller_wanted(lab, probe):
    base, decisions = MockBase(lab, probe), probe.decisions()
    observations = probe.listen(Observation, "observation")
    run = lab.launch("hardware", config="base.yaml")
    run.wait_for("shadow mode")  # although the controller has not said a word
    base.connect()

    base.speed = 1.8  # beyond the bounds
    decisions.next(3)
    os.kill(run.node("bridge"), signal.SIGSTOP)
    base.more(15)
    base.speed = 0.6
    os.kill(run.node("bridge"), signal.SIGCONT)
    assert probe.set("learner", "sigma", 0.2).successful
    for name in ("learner", "monitor"):
        os.kill(run.node(name), signal.SIGKILL)
    run.wait_for("sigma is 0.2, as it was set while the run went on")
    assert probe.get("learner", "sigma") == 0.2
    count = len(base.got)
    assert [message for _, message in base.got[:count]] == [
        message for _, message in base.sent[:count]
    ]
    assert count > 30

    def drive():
        base.speed = 0.6
        wait_until(base.is_corrected, "a correction")

    def arm():
        base.speed = 0.6
        wait_until(lambda: probe.switch("arm").success, "arming")
        drive()

    arm()
    base.speed = 0.05
    base.more(8)
    assert all(0.024 < message.linear.x < 0.076 for _, message in base.got[-4:])
    drive()
    base.speed, asked = 0.0, time.monotonic()
    base.more(8)
    assert base.delay(asked) < PERIOD_SEC + SLACK_SEC

    base.speed = None
    run.wait_for("waiting for the teacher, which is idle")
    assert base.got[-1][0] < base.sent[-1][0] + SLACK_SEC
    seen = len(observations)
    assert seen and time.time() - observations[-1].stamp.sec > 2
    drive()  # on the same arming
    assert not observations[seen].valid

    base.speed = None
    decisions.until(Decision.FALLBACK)
    wait_until(lambda: base.got[-1][1].linear.x == 0, "the stop command")
    assert base.got[-1][1].angular == base.sent[-1][1].angular

    arm()
    os.kill(run.pid, signal.SIGSTOP)
    wait_until(lambda: decisions.all[-1].reason in ("suspended", "disarmed"), "disarming")
    wait_until(lambda: "launcher is suspended" in probe.switch("arm").message, "a refusal")
    os.kill(run.pid, signal.SIGCONT)
    arm()
    second = probe.node.create_publisher(Twist, "cmd_vel_controller", 1)
    decisions.until(Decision.TEACHER, "rival")
    run.wait_for("/cmd_vel_controller has 2 publishers")
    probe.node.destroy_publisher(second)

    arm()
    for pid in run.family():
        os.kill(pid, signal.SIGKILL)
    killed = time.monotonic()
    base.more(15)
    assert base.delay(killed) < 3 * PERIOD_SEC + SLACK_SEC
    base.multiplexer.ctrl_c()
    base.multiplexer.succeeds()


def test_a_command_that_comes_both_ways_is_heard_once(probe):
    heard, topic = [], Topic("commands", Float64)
    publisher = probe.node.create_publisher(Float64, "commands", 10)
    subscription = CommandSubscription(
        probe.node, topic, lambda message: heard.append(message.data)
    )
    wait_until(lambda: publisher.publish(Float64(data=-1.0)) or heard, "the first message")
    wait_until(lambda: subscription.adapt() or publisher.get_subscription_count() == 2, "both ways")
    for number in range(20):
        publisher.publish(Float64(data=float(number)))
        wait_until(lambda number=number: number in heard, "the next message")
    assert [number for number in heard if number >= 0] == list(range(20))


def test_the_multiplexer_names_a_wrong_parameter(lab):
    topics = {"teacher_topic": "cmd_vel", "command_topic": "/cmd_vel"}
    nodes = {
        "multiplexer.type is required": lab.node("multiplexer", **topics),
        "did you mean 'Twist'": lab.node("multiplexer", type="geometry_msgs/Twits", **topics),
        "are both /cmd_vel": lab.node("multiplexer", type="geometry_msgs/Twist", **topics),
    }
    for complaint, node in nodes.items():
        assert node.wait() == 2 and complaint in node.output


MISWIRED = """
robot:
  rate_hz: 20
  inputs:
    pose: {topic: pose, type: geometry_msgs/PointStamped}
    goal: {topic: goal, type: geometry_msgs/PointStamped}
    arm: {topic: arm_states, type: sensor_msgs/JointState, max_age_sec: 1}
    legs: {topic: leg_states, type: sensor_msgs/JointState, max_age_sec: 1}
  state:
    x: {field: pose.point.x, setpoint: goal.point.x, soft_limits: 5, weight: 1}
    elbow: {field: "arm.position[elbow]"}
    knees: {field: "legs.position[left] + legs.position[right]"}
  action:
    speed: {field: linear.x, bounds: 1}
  command: {topic: cmd_vel, type: geometry_msgs/Twist}
  teacher: {topic: cmd_vel_controller}
  reset_service: reset
"""


def test_the_check_names_each_fault_of_the_wiring(lab, probe):
    def point(frame):
        message = PointStamped()
        message.header.frame_id = frame
        return lambda: message

    for _ in range(2):
        probe.repeat(PointStamped, "pose", point("odom"), 50)
        probe.repeat(JointState, "arm_states", lambda: JointState(name=["elbow"], position=[0.0]))
        probe.node.create_service(Trigger, "reset", lambda _, response: response)
    for side in ("left", "right"):
        probe.repeat(
            JointState, "leg_states", lambda side=side: JointState(name=[side], position=[0.0])
        )
    probe.repeat(PointStamped, "goal", point("map"), 5)
    probe.repeat(Twist, "cmd_vel_controller", lambda: Twist(linear=Vector3(x=0.5)), 5)
    probe.node.create_publisher(Twist, "cmd_vel", 1)
    echo = rclpy.create_node("_ros2cli_1", context=probe.node.context)
    echo.create_subscription(Twist, "cmd_vel", lambda _: None, 1)
    (lab.folder / "robot.yaml").write_text(MISWIRED)

    check = lab.prsrl("check", "robot.yaml")
    assert check.wait() == 1
    failures = "\n".join(line for line in check.output.splitlines() if line.startswith("FAIL"))
    for cause in (
        "/pose has 2 publishers",
        "more than one gives elbow",
        "/reset has 2 servers",
        "/probe commands /cmd_vel",
        "/cmd_vel has no subscriber",
        "/goal (geometry_msgs/msg/PointStamped)",
        "which is above its max_age_sec of 0.15",
        "the field is in odom and the setpoint in map",
        "/cmd_vel_controller",
    ):
        assert cause in failures
    assert "leg_states" not in failures
    assert "note nothing stands behind us" in check.output
    echo.destroy_node()
