"""The real multiplexer, with a test in the place of the controller, the robot and the run."""

import json
import math

from graph_harness import wait_until
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from prsrl_interfaces.msg import Override

ACTIONS = {"knee": {"field": "points[0].velocities[knee]", "bounds": 1, "max_correction": 0.5}}
LONG_SEC = 1000.0


def trajectory(*speeds):
    points = [JointTrajectoryPoint(velocities=[7.0, speed]) for speed in speeds]
    return JointTrajectory(joint_names=["hip", "knee"], points=points)


def test_it_corrects_within_the_limits_and_needs_no_run_to_stop_doing_so(lab, probe):
    topics = {"teacher_topic": "advice", "command_topic": "robot"}
    multiplexer = lab.node("multiplexer", type="trajectory_msgs/JointTrajectory", **topics)
    got = probe.listen(JointTrajectory, "robot")
    controller = probe.node.create_publisher(JointTrajectory, "advice", 10)
    run = probe.node.create_publisher(Override, "robot/override", 10)
    wait_until(lambda: controller.publish(trajectory(0.1)) or got, "the controller's message")

    def answer(publisher, message, expected):
        count = len(got)
        publisher.publish(message)
        wait_until(lambda: expected in got[count:], f"{expected}", timeout=20)

    def correction(amount=0.125, **changes):
        sound = {"lasts_sec": LONG_SEC, "max_age_sec": LONG_SEC, "actions": json.dumps(ACTIONS)}
        return Override(correction=[amount], **sound | changes)

    def drive():
        answer(controller, trajectory(0.5), trajectory(0.5))
        answer(run, correction(), trajectory(0.625))

    wait_until(lambda: run.publish(correction()) or got[-1] != trajectory(0.1), "a correction")
    answer(run, Override(), trajectory(0.1))
    drive()
    answer(controller, trajectory(0.75, 0.25), trajectory(0.875, 0.375))
    answer(controller, trajectory(0.125), trajectory(0.1875))  # the allowance shrinks
    answer(controller, trajectory(0.0), trajectory(0.0))

    drive()
    answer(run, correction(9.0), trajectory(0.75))
    answer(run, correction(9.0, low=[-1.0], high=[0.5625]), trajectory(0.5625))
    answer(run, correction(0.0625, lasts_sec=0.05), trajectory(0.5))  # as if the run had died

    for unsound in (
        correction(math.nan),
        correction(lasts_sec=math.nan),
        correction(actions="{"),
        correction(high=[0.5]),
        Override(command=[0], period_sec=math.inf),
    ):
        drive()
        answer(run, unsound, trajectory(0.5))
    multiplexer.wait_for("an override is refused: a correction must be 1 finite numbers")
    multiplexer.ctrl_c()
    multiplexer.succeeds()
