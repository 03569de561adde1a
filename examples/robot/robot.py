#!/usr/bin/env python3
"""A stand-in for a real robot: an underwater vehicle, its sensors and its command multiplexer.

python robot.py --ros-args -p seed:=3 -p message_loss:=0.05
"""

import math

import numpy as np
import rclpy
from geometry_msgs.msg import PointStamped, Wrench
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import String
from vehicle import TICK_SEC, Goal, Vehicle

SOURCES = ("learner", "pid")  # in order of priority
COMMAND_TIMEOUT_SEC = 0.2
ODOM_TICKS, GOAL_TICKS, DEPTH_TICKS, REPORT_TICKS = 2, 3, 4, 3000
DEPTH_FAULTS = ("none", "silent", "frozen", "nan", "jump")


class Robot(Node):
    def __init__(self) -> None:
        super().__init__("robot")
        seed = self.declare_parameter("seed", 0).value
        self.declare_parameter("message_loss", 0.0)
        self.declare_parameter("depth_fault", "none")
        goal_rng, vehicle_rng, self._loss_rng = np.random.default_rng(seed).spawn(3)
        self._goal, self._vehicle = Goal(goal_rng), Vehicle(vehicle_rng)

        self._odom = self.create_publisher(Odometry, "odom", 10)
        self._goal_odom = self.create_publisher(Odometry, "goal", 10)
        self._depth = self.create_publisher(PointStamped, "depth", qos_profile_sensor_data)
        self._applied = self.create_publisher(Wrench, "thrust/applied", 10)
        self._source = self.create_publisher(String, "thrust/source", 10)
        for source in SOURCES:
            self.create_subscription(
                Wrench, f"thrust/{source}", lambda message, s=source: self._hear(s, message), 1
            )

        self._commands: dict[str, tuple[float, Wrench]] = {}
        self._last_depth = PointStamped()
        self._squared_error = 0.0
        self._ticks = 0
        self._started = self.get_clock().now()
        self.create_timer(TICK_SEC, self._catch_up)

    @property
    def _time_sec(self) -> float:
        return self._ticks * TICK_SEC

    def _hear(self, source: str, command: Wrench) -> None:
        if math.isfinite(command.force.x + command.force.z):
            self._commands[source] = (self._time_sec, command)

    def _select(self) -> tuple[str, Wrench]:
        """As twist_mux does: the first source that has spoken lately."""
        for source in SOURCES:
            heard_sec, command = self._commands.get(source, (-math.inf, None))
            if self._time_sec - heard_sec <= COMMAND_TIMEOUT_SEC:
                return source, command
        return "none", Wrench()

    def _catch_up(self) -> None:
        """The water does not wait for a busy computer."""
        elapsed_sec = (self.get_clock().now() - self._started).nanoseconds / 1e9
        before = self._ticks
        source, command = self._select()
        while self._ticks < round(elapsed_sec / TICK_SEC):
            self._vehicle.tick(np.array([command.force.x, command.force.z]))
            self._ticks += 1
            error = self._vehicle.position - self._goal.position(self._time_sec)
            self._squared_error += error @ error

        def due(period_ticks: int) -> bool:
            return self._ticks // period_ticks > before // period_ticks

        if due(ODOM_TICKS):
            self._applied.publish(command)
            self._source.publish(String(data=source))
            forward = self._vehicle.sensed_position()[0]
            self._odom.publish(self._odometry((forward, 0.0), self._vehicle.sensed_velocity()))
        if due(GOAL_TICKS):
            goal, now = self._goal, self._time_sec
            self._goal_odom.publish(self._odometry(goal.position(now), goal.velocity(now)))
        if due(DEPTH_TICKS):
            self._publish_depth()
        if due(REPORT_TICKS):
            rms, self._squared_error = math.sqrt(self._squared_error / REPORT_TICKS), 0.0
            self.get_logger().info(f"{100 * rms:.1f} cm from the goal (RMS over the last 30 s)")

    def _odometry(self, position: np.ndarray, velocity: np.ndarray) -> Odometry:
        message = Odometry(child_frame_id="base_link")
        message.header.stamp, message.header.frame_id = self.get_clock().now().to_msg(), "odom"
        point, linear = message.pose.pose.position, message.twist.twist.linear
        point.x, point.z = map(float, position)
        linear.x, linear.z = map(float, velocity)
        return message

    def _publish_depth(self) -> None:
        fault = self.get_parameter("depth_fault").value
        if fault not in DEPTH_FAULTS:
            self.get_logger().error(f"depth_fault must be one of {DEPTH_FAULTS}", once=True)
        if fault != "frozen":
            header = self._last_depth.header
            header.stamp, header.frame_id = self.get_clock().now().to_msg(), "odom"
            offset = {"nan": math.nan, "jump": 0.4}.get(fault, 0.0)
            self._last_depth.point.z = float(self._vehicle.sensed_position()[1]) + offset
        lost = self._loss_rng.random() < self.get_parameter("message_loss").value
        if fault != "silent" and not lost:
            self._depth.publish(self._last_depth)


if __name__ == "__main__":
    rclpy.init()
    try:
        rclpy.spin(Robot())
    except KeyboardInterrupt:
        pass
    except Exception:
        if rclpy.ok():  # otherwise a signal has shut ROS down, perhaps in mid-callback
            raise
