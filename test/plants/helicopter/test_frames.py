import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from prsrl_ros.plants.helicopter.frames import in_ros_frames
from prsrl_ros.plants.helicopter.plant import Motion


def test_flying_north_nose_up_and_turning_right_looks_so_in_ros():
    nose_up = Rotation.from_euler("y", 30, degrees=True)
    ros = in_ros_frames(
        Motion(
            position=np.array([1.0, 2.0, -3.0]),  # north, east, down
            attitude=nose_up.as_quat(),
            velocity=nose_up.apply([4.0, 0.0, 0.0]),
            rates=np.array([0.0, 0.0, 0.5]),
        )
    )
    assert ros.position == pytest.approx([2, 1, 3])
    assert Rotation.from_quat(ros.attitude).apply([1, 0, 0]) == pytest.approx([0, 0.75**0.5, 0.5])
    assert ros.velocity == pytest.approx([4, 0, 0])
    assert ros.rates == pytest.approx([0, 0, -0.5])
