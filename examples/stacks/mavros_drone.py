#!/usr/bin/env python3
"""A stand-in for a PX4 multicopter in offboard mode behind mavros, and a node that flies it.

python mavros_drone.py --ros-args -p seed:=1
"""

import math
from collections import deque
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, Transform, Twist, TwistStamped
from rclpy.qos import qos_profile_sensor_data
from stand_in import TICK_SEC, Port, Sent, StandIn, host
from trajectory_msgs.msg import MultiDOFJointTrajectory, MultiDOFJointTrajectoryPoint

HOVER = np.array([0.0, 0.0, 5.0])  # east, north, up
POSITION_GAIN = np.array([0.95, 0.95, 1.0])  # the offboard node's, which are PX4's own

# PX4's default velocity loop, from m/s to m/s².
KP, KI, KD = np.array([1.8, 1.8, 4.0]), np.array([0.4, 0.4, 2.0]), np.array([0.2, 0.2, 0.0])
MAX_ACCELERATION = np.array([9.8, 9.8, 6.0])
OFFBOARD_LOSS_SEC = 1.0

LINK_DELAY_SEC = 0.04
THRUST_LAG_SEC = np.array([0.16, 0.16, 0.05])  # it must tilt to move sideways
DRAG = np.array([0.3, 0.3, 0.15])  # a second
WIND, GUST, GUST_SEC = np.array([2.0, -1.0, 0.0]), 0.4, 3.0


class Survey:
    """A smooth path that never repeats, flown at about 1 m/s."""

    def __init__(self, rng: np.random.Generator) -> None:
        periods_sec = 8.0 * 3.0 ** ((np.arange(3)[:, None] + rng.random((3, 3))) / 3)
        self._frequencies = math.tau / periods_sec
        self._phases = rng.uniform(0, math.tau, (3, 3))
        self._amplitudes = np.array([0.55, 0.55, 0.2]) / self._frequencies

    def at(self, time_sec: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Position, velocity and acceleration."""
        before, now, after = (self._position(time_sec + n * TICK_SEC) for n in (-1, 0, 1))
        return now, (after - before) / (2 * TICK_SEC), (after - 2 * now + before) / TICK_SEC**2

    def _position(self, time_sec: float) -> np.ndarray:
        waves = self._amplitudes * np.sin(self._frequencies * time_sec + self._phases)
        return HOVER + math.tanh(time_sec / 5) ** 2 * waves.sum(axis=0)


class Multicopter:
    """A point mass in gusty wind, under the autopilot's velocity loop."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.position, self.velocity = HOVER.copy(), np.zeros(3)
        self._rng = rng
        self._thrust, self._integral = -DRAG * WIND, -DRAG * WIND
        self._gust, self._acceleration = np.zeros(3), np.zeros(3)
        self._on_the_way = deque([np.zeros(3)] * round(LINK_DELAY_SEC / TICK_SEC))

    def tick(self, setpoint: np.ndarray) -> None:
        self._on_the_way.append(setpoint)
        error = self._on_the_way.popleft() - self.velocity
        self._integral += KI * error * TICK_SEC
        wanted = KP * error + self._integral - KD * self._acceleration
        wanted = wanted.clip(-MAX_ACCELERATION, MAX_ACCELERATION)
        self._thrust += (wanted - self._thrust) * TICK_SEC / THRUST_LAG_SEC

        decay = TICK_SEC / GUST_SEC
        self._gust += self._rng.normal(0, GUST * math.sqrt(2 * decay), 3) - decay * self._gust
        self._acceleration = self._thrust + DRAG * (WIND + self._gust - self.velocity)
        self.velocity += self._acceleration * TICK_SEC
        self.position += self.velocity * TICK_SEC


class MavrosDrone(StandIn):
    """The offboard node answers each pose with the path's velocity plus a gain on the error."""

    unit = "m"

    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        sensor = qos_profile_sensor_data
        self.listens = Port("mavros", "mavros/setpoint_velocity/cmd_vel", TwistStamped, sensor)
        self.publishes = [
            Port("mavros", "mavros/local_position/pose", PoseStamped, sensor),
            Port("mavros", "mavros/local_position/velocity_local", TwistStamped, sensor),
            Port("offboard", "offboard/reference", MultiDOFJointTrajectory),
            Port("offboard", "offboard/cmd_vel", TwistStamped, sensor),
        ]
        path_rng, wind_rng, self._noise = np.random.default_rng(seed).spawn(3)
        self._survey, self._drone = Survey(path_rng), Multicopter(wind_rng)
        self._setpoint, self._setpoint_sec = np.zeros(3), -math.inf
        self._flown_sec = 0.0
        self._error: float | None = None

    def receive(self, command: TwistStamped) -> None:
        linear = command.twist.linear
        self._setpoint, self._setpoint_sec = np.array([linear.x, linear.y, linear.z]), self.time_sec

    def advance(self) -> Sent:
        """Without setpoints the autopilot leaves offboard mode and hovers, and the survey waits."""
        offboard = self.time_sec - self._setpoint_sec < OFFBOARD_LOSS_SEC
        self._drone.tick(self._setpoint * offboard)
        self._flown_sec += TICK_SEC * offboard
        self._error = None
        if not self.at(33):
            return
        position = self._noise.normal(self._drone.position, 0.005)
        pose = PoseStamped(header=self.header("map"))
        _fill(pose.pose.position, position)
        yield "mavros/local_position/pose", pose
        velocity = self._noise.normal(self._drone.velocity, 0.02)
        yield "mavros/local_position/velocity_local", self._twist(velocity)

        wanted = self._survey.at(self._flown_sec)
        self._error = float(np.linalg.norm(self._drone.position - wanted[0]))
        point = MultiDOFJointTrajectoryPoint(
            transforms=[Transform()], velocities=[Twist()], accelerations=[Twist()]
        )
        parts = (
            point.transforms[0].translation,
            point.velocities[0].linear,
            point.accelerations[0].linear,
        )
        for part, values in zip(parts, wanted, strict=True):
            _fill(part, values)
        yield "offboard/reference", MultiDOFJointTrajectory(header=pose.header, points=[point])
        yield "offboard/cmd_vel", self._twist(wanted[1] + POSITION_GAIN * (wanted[0] - position))

    def tracking_error(self) -> float | None:
        return self._error

    def _twist(self, velocity: np.ndarray) -> TwistStamped:
        message = TwistStamped(header=self.header("map"))
        _fill(message.twist.linear, velocity)
        return message


def _fill(vector: Any, values: np.ndarray) -> None:
    vector.x, vector.y, vector.z = values.tolist()


if __name__ == "__main__":
    host(lambda node: MavrosDrone(node.declare_parameter("seed", 0).value))
