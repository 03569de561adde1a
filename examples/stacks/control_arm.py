#!/usr/bin/env python3
"""A stand-in for an arm under ros2_control, to whose trajectory controller a node streams targets.

python control_arm.py --ros-args -p seed:=1
"""

from pathlib import Path

import mujoco
import numpy as np
from sensor_msgs.msg import JointState
from stand_in import TICK_SEC, Port, Sent, StandIn, host
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

HOME = np.array([0.0, -1.2, 1.4, -0.2, 0.0, 0.0])
REACH = 0.6  # rad about home
MOVE_SEC, DWELL_SEC, PAUSE_SEC, MOVES_IN_JOB = 2.0, 0.3, 1.5, 8

# The trajectory controller's PID on the effort interface. It knows nothing of gravity.
KP = np.array([800.0, 1200.0, 700.0, 300.0, 300.0, 100.0])
KI = np.array([800.0, 1200.0, 700.0, 300.0, 300.0, 100.0])
KD = np.array([90.0, 120.0, 55.0, 10.0, 10.0, 4.0])
MAX_EFFORT = np.array([150.0, 150.0, 150.0, 28.0, 28.0, 28.0])


class TrajectoryController:
    """Joins its last reference to each new point by a cubic, and then holds that point for ever."""

    def __init__(self) -> None:
        self._position, self._velocity = HOME, np.zeros(6)
        self._integral = np.zeros(6)
        self.aim(HOME, np.zeros(6), TICK_SEC)

    def aim(self, position: np.ndarray, velocity: np.ndarray, duration_sec: float) -> None:
        span, first, last = (
            position - self._position,
            self._velocity * duration_sec,
            velocity * duration_sec,
        )
        self._cubic = np.array(
            [self._position, first, 3 * span - 2 * first - last, first + last - 2 * span]
        )
        self._duration_sec, self._elapsed_sec = duration_sec, 0.0

    def effort(self, position: np.ndarray, velocity: np.ndarray, dt: float) -> np.ndarray:
        self._elapsed_sec += dt
        s = min(self._elapsed_sec / self._duration_sec, 1.0)
        moving = self._elapsed_sec < self._duration_sec + dt / 2
        self._position = (1, s, s * s, s**3) @ self._cubic
        self._velocity = (0, 1, 2 * s, 3 * s * s) @ self._cubic * (moving / self._duration_sec)
        error = self._position - position
        self._integral = (self._integral + KI * error * dt).clip(-MAX_EFFORT / 2, MAX_EFFORT / 2)
        effort = KP * error + self._integral + KD * (self._velocity - velocity)
        return effort.clip(-MAX_EFFORT, MAX_EFFORT)


class ControlArm(StandIn):
    """The streamer makes minimum-jerk moves, repeats itself between them, and rests after a job."""

    unit = "rad"

    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        self.listens = Port("arm_controller", "arm_controller/joint_trajectory", JointTrajectory)
        self.publishes = [
            Port("joint_state_broadcaster", "joint_states", JointState),
            Port("streamer", "streamer/joint_trajectory", JointTrajectory),
        ]
        self._move_rng, self._noise = np.random.default_rng(seed).spawn(2)
        self._model = mujoco.MjModel.from_xml_path(str(Path(__file__).with_suffix(".xml")))
        self._data = mujoco.MjData(self._model)
        self._data.qpos[:] = HOME
        self._joints = [self._model.joint(n).name for n in range(6)]
        self._controller = TrajectoryController()
        self._start = self._end = HOME
        self._target: np.ndarray | None = None
        self._moves, self._move_began_sec = 0, 0.0

    def receive(self, command: JointTrajectory) -> None:
        """As the real controller does, it rejects a trajectory that lacks one of its joints."""
        if sorted(command.joint_names) == sorted(self._joints) and command.points:
            point, order = command.points[0], list(map(command.joint_names.index, self._joints))
            velocity = np.array(point.velocities)[order] if point.velocities else np.zeros(6)
            duration_sec = point.time_from_start.sec + point.time_from_start.nanosec / 1e9
            self._controller.aim(
                np.array(point.positions)[order], velocity, max(duration_sec, 1e-3)
            )

    def advance(self) -> Sent:
        data, dt = self._data, self._model.opt.timestep
        for _ in range(round(TICK_SEC / dt)):
            data.qfrc_applied[:] = self._controller.effort(data.qpos, data.qvel, dt)
            mujoco.mj_step(self._model, data)
        yield "joint_states", self._joint_state()
        yield from self._stream()

    def tracking_error(self) -> float | None:
        """Over all six joints."""
        return (
            None if self._target is None else float(np.linalg.norm(self._data.qpos - self._target))
        )

    def _stream(self) -> Sent:
        if self.time_sec - self._move_began_sec >= MOVE_SEC + DWELL_SEC:
            self._moves += 1
            self._move_began_sec = self.time_sec + PAUSE_SEC * (self._moves % MOVES_IN_JOB == 0)
            self._start, self._end = self._end, HOME + self._move_rng.uniform(-REACH, REACH, 6)
        self._target = None
        if (s := min((self.time_sec - self._move_began_sec) / MOVE_SEC, 1.0)) >= 0:
            span = self._end - self._start
            self._target = self._start + span * s**3 * (10 - 15 * s + 6 * s * s)
            velocity = span * 30 * (s * (1 - s)) ** 2 / MOVE_SEC
            point = JointTrajectoryPoint(
                positions=self._target.tolist(), velocities=velocity.tolist()
            )
            point.time_from_start.nanosec = round(TICK_SEC * 1e9)
            yield (
                "streamer/joint_trajectory",
                JointTrajectory(joint_names=self._joints, points=[point]),
            )

    def _joint_state(self) -> JointState:
        """In an order of its own, as the broadcaster's is."""
        order = np.argsort(self._joints)
        return JointState(
            header=self.header(),
            name=sorted(self._joints),
            position=self._noise.normal(self._data.qpos, 5e-5)[order].tolist(),
            velocity=self._noise.normal(self._data.qvel, 2e-3)[order].tolist(),
            effort=self._data.qfrc_applied[order].tolist(),
        )


if __name__ == "__main__":
    host(lambda node: ControlArm(node.declare_parameter("seed", 0).value))
