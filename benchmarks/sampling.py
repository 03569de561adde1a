"""What one period's sample costs, with real messages: python benchmarks/sampling.py"""

import math
import statistics
import time

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry, Path
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState, LaserScan

from prsrl_ros.robot import RobotConfig, Sampler
from prsrl_ros.robot.paths import unpacked_path


def measure(name, fields, streamed, once=None):
    """`streamed` gives each input's message for a period. Those in `once` are paths, as bytes."""
    once = once or {}
    inputs = {key: {"topic": key, "type": "any/Type"} for key in (*streamed, *once)}
    for key in once:
        inputs[key]["max_age_sec"] = math.inf
    entry = {"weight": 1, "soft_limits": 3}
    config = RobotConfig.parse(
        {
            "rate_hz": 1000,
            "inputs": inputs,
            "state": {f"s{index}": {"field": f, **entry} for index, f in enumerate(fields)},
            "action": {"u": {"field": "data", "bounds": 1, "stop": 0}},
            "command": {"topic": "u", "type": "std_msgs/Float64"},
        }
    )
    sampler, costs = Sampler(config), []
    for tick in range(2000):
        messages = {key: make(tick) for key, make in streamed.items()} | ({} if tick else once)
        started = time.thread_time()
        for key, message in messages.items():
            sampler.receive(key, unpacked_path(message) if key in once else message, tick / 1000)
        problem = sampler.sample(tick / 1000).problem
        costs.append(1e6 * (time.thread_time() - started))
    assert problem is None, problem
    print(f"{name:<44}{statistics.median(costs):7.0f} us, the first {costs[0]:7.0f} us")


def odometry(tick):
    message = Odometry()
    message.pose.pose.position.x = tick / 1000
    return message


def plan(count):
    poses = [PoseStamped() for _ in range(count)]
    for index, stamped in enumerate(poses):
        stamped.pose.position.x, stamped.pose.position.y = index / 20, math.sin(index / 20) / 5
    return serialize_message(Path(poses=poses))


def main():
    for count in (1, 6, 30):
        names = [f"joint{index}" for index in range(count)]
        joints = JointState(name=names, position=[0.1] * count, velocity=[0.2] * count)
        streamed = {"j": lambda _, joints=joints: joints}
        measure(f"{count} plain fields", [f"j.position[{name}]" for name in names], streamed)
        fields = [f"sin(j.position[{name}]) * 0.5 - abs(j.velocity[{name}])" for name in names]
        measure(f"{count} expressions of 4 operations", fields, streamed)
    for count in (360, 10_000):
        ranges = np.random.default_rng(0).uniform(0, 9, count).tolist()
        scan = LaserScan(ranges=ranges, range_max=8.0, angle_increment=math.tau / count)
        fields = ["nearest(scan, -0.5, 0.5)"]
        measure(f"a sector of {count:,} beams", fields, {"scan": lambda _, scan=scan: scan})
    fields = ["cross_track(plan, odom)", "heading_error(plan, odom)"]
    fields += [f"curvature(plan, odom, {start}, {start + 0.2})" for start in (0, 0.2, 0.4, 0.6)]
    for count in (100, 1000, 100_000):
        name = f"6 entries on a path of {count:,} poses"
        measure(name, fields, {"odom": odometry}, {"plan": plan(count)})


if __name__ == "__main__":
    main()
