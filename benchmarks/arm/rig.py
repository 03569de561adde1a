"""The arm and its controller on the graph, with a stopwatch on every message.

The controller's message goes to us, and half a period later to the bare relay. A delay runs from
the call that publishes it until DDS has delivered the first command with its stamp. The rig's
clock is a little slow, as another computer's would be, so it meets every phase of the bridge's.
"""

import struct
import threading
import time
from array import array

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from benchmarks.arm.model import JOINTS, Arm
from prsrl_interfaces.msg import Decision

TEACHER, COMMAND = "streamer/joint_trajectory", "arm_controller/joint_trajectory"
_DRIFT = 1.001
_COLLECT_STEPS = 4
_STAMP = struct.Struct("<4xiI")


class Lane:
    """One way from the controller to the robot."""

    def __init__(self, node: Node, advice: str, command: str) -> None:
        self.delays_ns: list[int] = []
        self.latest = b""
        self._sent: dict[tuple[int, int], int] = {}
        self._publisher = node.create_publisher(JointTrajectory, advice, 10)
        self._subscription = node.create_subscription(JointTrajectory, command, print, 100)

    def send(self, data: bytes) -> None:
        self._sent[_STAMP.unpack_from(data)] = time.time_ns()
        self._publisher.publish(data)

    def collect(self) -> None:
        for data, info in _waiting(self._subscription):
            self.latest = data
            if sent_ns := self._sent.pop(_STAMP.unpack_from(self.latest), 0):
                self.delays_ns.append(info["received_timestamp"] - sent_ns)

    def restart(self) -> None:
        self.delays_ns, self._sent = [], {}

    @property
    def unanswered(self) -> int:
        """Not counting the latest, which may be under way."""
        return max(len(self._sent) - 1, 0)


class Rig(threading.Thread):
    """It takes its messages between ticks: an executor would cost as much as what is measured."""

    def __init__(self, node: Node, rate_hz: float) -> None:
        super().__init__(daemon=True)
        self.ours, self.bare = Lane(node, TEACHER, COMMAND), Lane(node, "to_relay", "relayed")
        self.decisions: list[bytes] = []
        self.ticks_sec: list[float] = []
        self._stopped = False
        self._period_sec = 1 / rate_hz
        self._joints = node.create_publisher(JointState, "joint_states", 10)
        qos = QoSProfile(depth=400, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._decided = node.create_subscription(Decision, "decision", print, qos)

    def restart(self) -> None:
        self.ours.restart()
        self.bare.restart()
        self.decisions, self.ticks_sec = [], []

    def stop(self) -> None:
        self._stopped = True
        self.join()

    def run(self) -> None:
        arm, point, joints = Arm(self._period_sec), JointTrajectoryPoint(), JointState(name=JOINTS)
        advice = JointTrajectory(joint_names=JOINTS, points=[point])
        stamp = joints.header.stamp = advice.header.stamp
        half_sec, due = _DRIFT * self._period_sec / 2, time.monotonic()
        start = 0  # of the positions in a serialised command
        while not self._stopped:
            self.ticks_sec.append(time.monotonic())
            self.ours.collect()
            latest = self.ours.latest
            arm.move(np.frombuffer(latest, float, len(JOINTS), start) if latest else arm.target[0])
            stamp.sec, stamp.nanosec = divmod(round(arm.step * self._period_sec * 1e9), 10**9)
            joints.position, joints.velocity = _doubles(arm.position), _doubles(arm.velocity)
            point.positions, point.velocities = map(_doubles, arm.target)
            data = serialize_message(advice)
            start = start or data.index(point.positions.tobytes())
            self._joints.publish(joints)
            if not arm.step % _COLLECT_STEPS:
                self.bare.collect()
                self.decisions += [decision for decision, _ in _waiting(self._decided)]
            for lane in (self.ours, self.bare):
                lane.send(data)
                due = max(due + half_sec, time.monotonic() + half_sec / 2)
                time.sleep(max(due - time.monotonic(), 0))
        for lane in (self.ours, self.bare):
            lane.collect()


def _waiting(subscription):
    return iter(lambda: subscription.handle.take_message(subscription.msg_type, True), None)


def _doubles(values: np.ndarray) -> array:
    return array("d", values.tobytes())
