#!/usr/bin/env python3
"""A stand-in for a differential base under Nav2, which is given one goal after another.

python nav2_base.py --ros-args -p seed:=1 -p stamped:=false
"""

import math
from collections import deque
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TransformStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry, Path
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan
from stand_in import TICK_SEC, Port, Sent, StandIn, host

try:
    from tf2_msgs.msg import TFMessage
except ImportError:  # the ROS wheels lack it, and Nav2 then plans in odom
    TFMessage = None

RATE_HZ = 20
SPACING = 0.05  # m between the poses of a plan
MAP_ORIGIN = complex(-2.0, 1.5)  # in odom. Every position here is a complex number.

# The defaults of the regulated pure pursuit controller and of nav2_bringup.
SPEED, LEAST_SPEED, APPROACH_SPEED = 0.5, 0.25, 0.05
LOOKAHEAD, SLOW_RADIUS, GOAL_TOLERANCE = 0.6, 0.9, 0.25
MAX_VELOCITY, MAX_ACCELERATION = np.array([0.5, 2.0]), np.array([3.0, 3.5])
SMOOTHER_TIMEOUT_SEC, STOP_PUBLISHING_SEC, BASE_TIMEOUT_SEC = 1.0, 2.0, 0.5

PERSON_RADIUS = 0.2
BRAKE_GAP, HALT_GAP = 1.2, 0.6  # the controller slows, and then waits
SLOW_ZONE, STOP_ZONE = 0.7, 0.35  # of the collision monitor


class Base:
    """Its wheels are late and sluggish, it slips in turns, and one tyre is a little larger."""

    def __init__(self) -> None:
        self.position, self.yaw = 0j, 0.0
        self.velocity = np.zeros(2)  # forward, and turning
        self._on_the_way = deque([np.zeros(2)] * 5)

    def tick(self, command: np.ndarray) -> None:
        self._on_the_way.append(command)
        speed, turn = self._on_the_way.popleft()
        self.velocity += ((speed, 0.85 * turn + 0.04 * speed) - self.velocity) * TICK_SEC / 0.15
        self.yaw += self.velocity[1] * TICK_SEC
        self.position += self.velocity[0] * TICK_SEC * np.exp(1j * self.yaw)


class Route:
    """A smooth plan from where the robot stands, and pure pursuit along it."""

    def __init__(self, rng: np.random.Generator, position: complex, yaw: float) -> None:
        along = np.arange(0, rng.uniform(4, 7), SPACING)
        waves = (np.sin(math.tau * along / rng.uniform(2.5, 6) + rng.uniform(0, 7)) for _ in "abc")
        curvature = 0.55 * sum(waves) * np.minimum(along / 0.5, 1)
        self.directions = np.exp(1j * (yaw + np.cumsum(curvature) * SPACING))
        self.points = position + (np.cumsum(self.directions) - self.directions[0]) * SPACING
        self.index = 0

    def offset(self, position: complex) -> float:
        self.index += int(abs(self.points[self.index : self.index + 10] - position).argmin())
        return float(((position - self.points[self.index]) / self.directions[self.index]).imag)

    def is_done(self, position: complex) -> bool:
        near_end = len(self.points) - self.index < 20
        return near_end and abs(self.points[-1] - position) < GOAL_TOLERANCE

    def pursue(self, position: complex, yaw: float, gap: float) -> np.ndarray:
        ahead = (self.points[self.index :] - position) * np.exp(-1j * yaw)
        beyond = np.flatnonzero(abs(ahead) >= LOOKAHEAD)
        carrot = ahead[-1]
        if len(beyond) and (n := beyond[0]):
            carrot = np.interp(LOOKAHEAD, abs(ahead[n - 1 : n + 1]), ahead[n - 1 : n + 1])
        curvature = 2 * carrot.imag / abs(carrot) ** 2
        speed = SPEED * min(1 / max(abs(curvature) * SLOW_RADIUS, 1), gap / BRAKE_GAP)
        speed = max(speed, LEAST_SPEED) * min(abs(carrot) / LOOKAHEAD + 1e-3, 1)
        return np.array([1, curvature]) * (0.0 if gap < HALT_GAP else max(speed, APPROACH_SPEED))


class Nav2Base(StandIn):
    """The controller sends one zero at each goal and falls silent. People get in its way."""

    unit = "m"

    def __init__(self, seed: int = 0, stamped: bool = True) -> None:
        super().__init__()
        self._twist_type = twist = TwistStamped if stamped else Twist
        self.listens = Port("velocity_smoother", "cmd_vel_nav", twist)
        self.publishes = [
            Port("planner_server", "plan", Path),
            Port("controller_server", "cmd_vel_controller", twist),
            Port("behavior_server", "cmd_vel_nav", twist),  # for recoveries, which never come
            Port("velocity_smoother", "cmd_vel_smoothed", twist),
            Port("docking_server", "cmd_vel", twist),  # which is as quiet
            Port("collision_monitor", "cmd_vel", twist),
            Port("diff_drive_controller", "odom", Odometry),
            Port("lidar", "scan", LaserScan, qos_profile_sensor_data),
            *([Port("amcl", "/tf", TFMessage, 100)] if TFMessage else []),
        ]
        self.goals = self.halts = 0
        self._goal_rng, self._noise = np.random.default_rng(seed).spawn(2)
        self._base = Base()
        self._route: Route | None = None
        self._sensed = (0j, 0.0)
        self._person: complex | None = None
        self._person_leaves_sec, self._next_goal_sec = math.inf, 6.0
        self._wanted = self._smoothed = self._applied = np.zeros(2)
        self._wanted_sec = self._applied_sec = self._moved_sec = -math.inf

    def receive(self, command: Any) -> None:
        twist = getattr(command, "twist", command)
        self._wanted, self._wanted_sec = np.array([twist.linear.x, twist.angular.z]), self.time_sec

    def advance(self) -> Sent:
        self._base.tick(self._applied * (self.time_sec - self._applied_sec < BASE_TIMEOUT_SEC))
        if self.at(50):
            yield "odom", self._odometry()
        if self.at(10, phase=1):
            yield "scan", self._scan()
            if TFMessage:
                yield "/tf", self._localisation()
        if self.at(RATE_HZ):
            yield from self._navigate()
        if self.at(RATE_HZ, phase=2):
            yield from self._smooth_and_guard()

    def tracking_error(self) -> float | None:
        return self._route.offset(self._base.position) if self._route else None

    def report(self) -> str:
        return f"{super().report()}, {self.goals} goals, {self.halts} stops for people"

    def _navigate(self) -> Sent:
        position, yaw = self._sensed
        if self._route is None:
            if self.time_sec >= self._next_goal_sec:
                self._route = Route(self._goal_rng, position, yaw)
                self._person = self._route.points[60] if self.goals % 3 == 2 else None
                yield "plan", self._plan(self._route)
        elif self._route.is_done(position):
            self._route, self.goals = None, self.goals + 1
            self._next_goal_sec = self.time_sec + self._goal_rng.uniform(1, 3)
            yield "cmd_vel_controller", self._twist(np.zeros(2))
        else:
            if self.gap() < HALT_GAP and math.isinf(self._person_leaves_sec):
                self._person_leaves_sec, self.halts = self.time_sec + 2, self.halts + 1
            if self.time_sec > self._person_leaves_sec:
                self._person, self._person_leaves_sec = None, math.inf
            yield "cmd_vel_controller", self._twist(self._route.pursue(position, yaw, self.gap()))

    def _smooth_and_guard(self) -> Sent:
        timed_out = self.time_sec - self._wanted_sec > SMOOTHER_TIMEOUT_SEC
        if timed_out and not self._smoothed.any():
            return
        wanted = np.zeros(2) if timed_out else self._wanted.clip(-MAX_VELOCITY, MAX_VELOCITY)
        step = MAX_ACCELERATION / RATE_HZ
        self._smoothed = wanted.clip(self._smoothed - step, self._smoothed + step)
        yield "cmd_vel_smoothed", self._twist(self._smoothed)
        gap = self.gap()
        guarded = self._smoothed * (0.0 if gap < STOP_ZONE else 0.5 if gap < SLOW_ZONE else 1.0)
        if guarded.any():
            self._moved_sec = self.time_sec
        if self.time_sec - self._moved_sec < STOP_PUBLISHING_SEC:
            self._applied, self._applied_sec = guarded, self.time_sec
            yield "cmd_vel", self._twist(guarded)

    def gap(self) -> float:
        if self._person is None:
            return math.inf
        return abs(self._person - self._base.position) - PERSON_RADIUS

    def _twist(self, velocity: np.ndarray) -> Any:
        twist = Twist()
        twist.linear.x, twist.angular.z = velocity.tolist()
        if self._twist_type is Twist:
            return twist
        return TwistStamped(header=self.header("base_link"), twist=twist)

    def _odometry(self) -> Odometry:
        base, (x, y, yaw, *velocity) = self._base, self._noise.normal(0, 1e-3, 5) * (1, 1, 2, 4, 8)
        self._sensed = (base.position + complex(x, y), base.yaw + yaw)
        message = Odometry(header=self.header("odom"), child_frame_id="base_link")
        _place(message.pose.pose, *self._sensed)
        twist = message.twist.twist
        twist.linear.x, twist.angular.z = (base.velocity + velocity).tolist()
        return message

    def _plan(self, route: Route) -> Path:
        frame, origin = ("map", MAP_ORIGIN) if TFMessage else ("odom", 0j)
        plan = Path(header=self.header(frame))
        for point, direction in zip(route.points, route.directions, strict=True):
            plan.poses.append(PoseStamped(header=plan.header))
            _place(plan.poses[-1].pose, point - origin, np.angle(direction))
        return plan

    def _localisation(self) -> Any:
        link = TransformStamped(header=self.header("map"), child_frame_id="odom")
        link.transform.translation.x = -MAP_ORIGIN.real
        link.transform.translation.y = -MAP_ORIGIN.imag
        return TFMessage(transforms=[link])

    def _scan(self) -> LaserScan:
        """Open floor returns nothing, which is infinity."""
        angles = np.linspace(-math.pi, math.pi, 360, endpoint=False)
        ranges = np.full(len(angles), math.inf)
        if self._person is not None:
            seen = (self._person - self._base.position) * np.exp(-1j * (self._base.yaw + angles))
            hit = (seen.real > 0) & (abs(seen.imag) < PERSON_RADIUS)
            ranges[hit] = seen.real[hit] - np.sqrt(PERSON_RADIUS**2 - seen.imag[hit] ** 2)
        scan = LaserScan(header=self.header("base_link"), range_min=0.1, range_max=8.0)
        scan.angle_min, scan.angle_max = float(angles[0]), float(angles[-1])
        scan.angle_increment, scan.ranges = math.tau / len(angles), ranges.tolist()
        return scan


def _place(pose: Any, position: complex, yaw: float) -> None:
    pose.position.x, pose.position.y = float(position.real), float(position.imag)
    pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)


if __name__ == "__main__":
    host(
        lambda node: Nav2Base(
            node.declare_parameter("seed", 0).value, node.declare_parameter("stamped", True).value
        )
    )
