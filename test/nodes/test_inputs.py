"""Inputs as robots really send them, and the draft that is made by listening to them."""

import math
import re
import time
from itertools import permutations

import pytest
from example_robot import EXAMPLE
from geometry_msgs.msg import TransformStamped
from graph_harness import wait_until
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from prsrl_interfaces.msg import Observation
from prsrl_ros.nodes.inputs import GoalSubscription
from prsrl_ros.nodes.topics import Topic

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def test_each_goal_is_heard_once_from_any_kinds_of_publisher_in_any_order(probe):
    for case, kinds in enumerate(permutations([LATCHED, 1, qos_profile_sensor_data])):
        heard = []
        goals = GoalSubscription(probe.node, Topic(f"goal_{case}", Float64), heard.append)
        for number, qos in enumerate(kinds * 2):
            publisher = probe.node.create_publisher(Float64, goals.name, qos)
            wait_until(publisher.get_subscription_count, "a match")
            publisher.publish(Float64(data=float(number)))
            wait_until(lambda heard=heard, number=number: len(heard) > number, "the goal")
            goals.meet_publishers()
        assert [goal.data for goal in heard] == list(range(6))


def test_a_kept_goal_is_heard_unless_a_later_one_has_come(probe):
    for topic in ("alone", "overtaken"):
        probe.node.create_publisher(Float64, topic, LATCHED).publish(Float64(data=1.0))
    heard = {"overtaken": [], "alone": []}
    goals = [GoalSubscription(probe.node, Topic(t, Float64), heard[t].append) for t in heard]
    later = probe.node.create_publisher(Float64, "overtaken", 1)
    wait_until(later.get_subscription_count, "a match")
    later.publish(Float64(data=2.0))
    wait_until(lambda: heard["overtaken"], "the later goal")
    for subscription in goals:
        subscription.meet_publishers()
    wait_until(lambda: heard["alone"], "the kept goal")
    later.publish(Float64(data=3.0))
    wait_until(lambda: heard["overtaken"][-1].data == 3, "the last goal")
    assert [[goal.data for goal in each] for each in heard.values()] == [[2, 3], [1]]


def test_a_draft_of_an_arm_with_two_drivers_runs_after_its_goals_sender_has_gone(lab, probe):
    def joint(name):
        return JointState(name=[name], position=[1 + math.sin(time.monotonic()) / 10])

    probe.repeat(JointState, "joint_states", lambda: joint("elbow"), 40)
    probe.repeat(JointState, "joint_states", lambda: joint("finger"), 15, qos_profile_sensor_data)
    probe.repeat(Float64, "pid", lambda: Float64(data=math.cos(time.monotonic())), 10)
    sender = probe.node.create_publisher(JointState, "goal", LATCHED)
    sender.publish(JointState(name=["finger", "elbow"], position=[3.0, 1.0]))
    lab.prsrl("init", "--seconds", "1.5").succeeds()

    probe.listen(Float64, "pid_learner")
    observations = probe.listen(Observation, "observation")
    config = lab.folder / "robot.yaml"
    config.write_text(re.sub(r"max_age_sec: 0\.\d+", "max_age_sec: 2", config.read_text()))
    lab.launch("hardware", config=config, record=False, method="prsrl")
    wait_until(lambda: len(observations) > 3, "the run to start")
    probe.node.destroy_publisher(sender)
    assert observations[-1].dt == pytest.approx(0.1, rel=0.2)
    assert observations[-1].state.tolist() == pytest.approx([-2, 0], abs=0.11)
    wait_until(lambda: not probe.node.count_publishers("goal"), "the sender to go")
    wait_until(lambda: probe.switch("arm").success, "arming", timeout=20)


def test_a_config_that_only_the_bridge_can_refuse_leaves_no_folder(lab):
    config = (EXAMPLE / "robot.yaml").read_text().replace("msg/Odometry", "msg/Odometri")
    (lab.folder / "robot.yaml").write_text(config)
    run = lab.launch("hardware", config="robot.yaml")
    assert run.wait() == 2 and "did you mean 'Odometry'" in run.output
    assert not (lab.folder / "runs").exists()


def test_a_named_frame_is_found_through_tf(lab, probe):
    transforms = pytest.importorskip("tf2_msgs.msg", reason="it comes with ROS 2, not the wheels")

    def link(parent, child, x):
        stamped = TransformStamped(child_frame_id=child)
        stamped.header.frame_id, stamped.transform.translation.x = parent, x
        return transforms.TFMessage(transforms=[stamped])

    for static in (link("map", "odom", 1.0), link("base", "tool", 0.25)):
        probe.node.create_publisher(transforms.TFMessage, "/tf_static", LATCHED).publish(static)
    probe.repeat(transforms.TFMessage, "/tf", lambda: link("odom", "base", 2.0))
    probe.repeat(Float64, "pid", Float64)
    (lab.folder / "robot.yaml").write_text("""
        robot:
          rate_hz: 10
          inputs: {pid: {topic: pid, type: std_msgs/Float64}}
          state: {x: {field: "pose_in('tool', 'map').x", soft_limits: 9, weight: 1}}
          action: {u: {field: data, bounds: 1}}
          teacher: {topic: pid}
          command: {topic: u, type: std_msgs/Float64}""")
    probe.listen(Float64, "u")
    lab.prsrl("check", "robot.yaml").wait_for("now x 3.25")
