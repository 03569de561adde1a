#!/usr/bin/env python3
"""The robot's existing controller as a node. It knows nothing of any learner."""

import math

import numpy as np
import rclpy
from geometry_msgs.msg import PointStamped, Vector3, Wrench
from nav_msgs.msg import Odometry
from pid import Pid
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

MAX_DT_SEC = 0.1


def in_plane(vector: Vector3) -> np.ndarray:
    return np.array([vector.x, vector.z])


class Controller(Node):
    """Commands on each odometry message, and finds its depth by dead reckoning between readings."""

    def __init__(self) -> None:
        super().__init__("controller")
        self._pid = Pid()
        self._goal: Odometry | None = None
        self._depth: float | None = None
        self._depth_stamp = None
        self._last_command = self.get_clock().now()
        self._thrust = self.create_publisher(Wrench, "thrust/pid", 1)
        self.create_subscription(Odometry, "goal", self._hear_goal, 1)
        self.create_subscription(PointStamped, "depth", self._hear_depth, qos_profile_sensor_data)
        self.create_subscription(Odometry, "odom", self._command, 1)

    def _hear_goal(self, goal: Odometry) -> None:
        self._goal = goal

    def _hear_depth(self, depth: PointStamped) -> None:
        stamp, self._depth_stamp = self._depth_stamp, depth.header.stamp
        if math.isfinite(depth.point.z) and depth.header.stamp != stamp:
            self._depth = depth.point.z

    def _command(self, odom: Odometry) -> None:
        if self._goal is None or self._depth is None:
            return
        now = self.get_clock().now()
        dt, self._last_command = min((now - self._last_command).nanoseconds / 1e9, MAX_DT_SEC), now
        velocity = in_plane(odom.twist.twist.linear)
        self._depth += velocity[1] * dt
        error = in_plane(self._goal.pose.pose.position) - (odom.pose.pose.position.x, self._depth)
        error_rate = in_plane(self._goal.twist.twist.linear) - velocity
        forward, up = self._pid.command(error, error_rate, dt).tolist()
        self._thrust.publish(Wrench(force=Vector3(x=forward, z=up)))


if __name__ == "__main__":
    rclpy.init()
    try:
        rclpy.spin(Controller())
    except KeyboardInterrupt:
        pass
    except Exception:
        if rclpy.ok():  # otherwise a signal has shut ROS down, perhaps in mid-callback
            raise
