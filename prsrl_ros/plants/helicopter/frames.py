"""From the simulator's aircraft frames to those of ROS (REP 103)."""

from typing import NamedTuple

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.plants.helicopter.plant import Motion

_NED_TO_ENU = np.array([[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, -1.0]])
_FRD_TO_FLU = np.diag([1.0, -1.0, -1.0])


class RosMotion(NamedTuple):
    """As in an Odometry message: the pose in east, north, up; the twist in forward, left, up."""

    position: Array
    attitude: Array  # x, y, z, w
    velocity: Array
    rates: Array


def in_ros_frames(motion: Motion) -> RosMotion:
    from scipy.spatial.transform import Rotation  # slow to import, and only viewers need it

    body_to_world = Rotation.from_quat(motion.attitude).as_matrix()
    return RosMotion(
        position=_NED_TO_ENU @ motion.position,
        attitude=Rotation.from_matrix(_NED_TO_ENU @ body_to_world @ _FRD_TO_FLU).as_quat(),
        velocity=_FRD_TO_FLU @ body_to_world.T @ motion.velocity,
        rates=_FRD_TO_FLU @ motion.rates,
    )
