"""A base and its controller, played by a probe, on either side of the real multiplexer."""

import time

import numpy as np
from geometry_msgs.msg import PointStamped, Twist, Vector3
from graph_harness import wait_until

PERIOD_SEC = 0.1
CONFIG = """
method: prsrl  # with every state known after one short episode
theta: 100
sigma: 0.3
steps: 10
episodes: 100000
deadline: 0.9
record: false
robot:
  rate_hz: 10
  inputs:
    pose: {topic: pose, type: geometry_msgs/PointStamped, max_age_sec: 1}
  state:
    x: {field: pose.point.x, soft_limits: 5, weight: 1}
  action:
    speed: {field: linear.x, bounds: 1, stop: 0}
  command: {topic: cmd_vel, type: geometry_msgs/Twist}
  teacher: {topic: cmd_vel_controller, max_age_sec: 0.6}
"""


class MockBase:
    """The controller numbers its messages in `angular.x`. A `speed` of None is silence."""

    def __init__(self, lab, probe):
        self.speed, self.sent, self.got = None, [], []
        self._rng = np.random.default_rng(0)
        (lab.folder / "base.yaml").write_text(CONFIG)
        self.multiplexer = lab.node(
            "multiplexer",
            type="geometry_msgs/Twist",
            teacher_topic="cmd_vel_controller",
            command_topic="cmd_vel",
        )
        node = probe.node
        self._controller = node.create_publisher(Twist, "cmd_vel_controller", 100)
        self._robot = node.create_subscription(Twist, "cmd_vel", self._take, 100)
        node.create_timer(PERIOD_SEC / 2, self._command)
        probe.repeat(PointStamped, "pose", self._sense)

    def connect(self):
        def matched():
            return self._robot.get_publisher_count() and self._controller.get_subscription_count()

        wait_until(matched, "the multiplexer")

    def more(self, count):
        """Wait until the controller has sent `count` more messages."""
        total = len(self.sent) + count
        wait_until(lambda: len(self.sent) >= total, "the controller's messages")

    def is_untouched(self, message):
        return message == self.sent[int(message.angular.x)][1]

    def is_corrected(self):
        return bool(self.got) and not self.is_untouched(self.got[-1][1])

    def delay(self, since):
        """From the controller's first message after `since` until the robot has only its own."""
        began = next(at for at, _ in self.sent if at > since)
        ours = max((at for at, m in self.got if not self.is_untouched(m)), default=0)
        fresh = (at for at, m in self.got if at > ours and self.sent[int(m.angular.x)][0] >= began)
        return next(fresh) - began

    def _command(self):
        if (speed := self.speed) is not None:
            message = Twist(linear=Vector3(x=speed), angular=Vector3(x=float(len(self.sent))))
            self.sent.append((time.monotonic(), message))
            self._controller.publish(message)

    def _take(self, message):
        self.got.append((time.monotonic(), message))

    def _sense(self):
        message = PointStamped()
        message.point.x = self._rng.normal()
        return message
