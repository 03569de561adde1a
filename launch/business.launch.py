"""Learn to run the simulated business."""

from launch import LaunchDescription

from prsrl_ros.graph.ros_launch import describe


def generate_launch_description() -> LaunchDescription:
    return describe("business")
