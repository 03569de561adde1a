"""A cart on a rail: a robot's config, and what its controller does."""

import numpy as np
import yaml

from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.settings.resolve import resolve

ROBOT = """
rate_hz: 10
inputs:
  odom: {topic: odom, type: geometry_msgs/msg/Vector3}
state:
  position: {field: odom.x, unit: m, limits: 5000, soft_limits: 4000, weight: 2}
  speed: {field: odom.y, unit: m/s}
action:
  force: {field: linear.x, unit: N, bounds: 4000, stop: 0.0, weight: 0.5}
command: {topic: cmd, type: geometry_msgs/msg/Twist}
teacher: {topic: pid/cmd}
human: {topic: joy/cmd}
"""


def cart_settings(folder, edit=("", ""), **settings):
    config = folder / "cart.yaml"
    config.write_text(
        yaml.safe_dump({"robot": yaml.safe_load(ROBOT.replace(*edit))}, sort_keys=False)
    )
    return {"plant": "hardware", "config": config, "method": "prsrl", **settings}


def cart_problem(folder, **settings):
    return make_problem(resolve(cart_settings(folder, **settings)))


def drive(steps, seed=0):
    """Rows of position, speed and force."""
    rng, position, speed, rows = np.random.default_rng(seed), 1500.0, 0.0, []
    for _ in range(steps):
        force = -position - 0.8 * speed
        rows.append((position, speed, force))
        speed += 0.1 * force + rng.normal(0, 5)
        position += 0.1 * speed
    return np.round(rows, 2)
