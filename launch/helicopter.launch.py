"""Learn to hover the simulated helicopter."""

from launch import LaunchDescription

from prsrl_ros.graph.ros_launch import describe


def generate_launch_description() -> LaunchDescription:
    return describe("helicopter")
