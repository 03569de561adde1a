"""Learn on your own robot: give config:=FILE. It starts in shadow mode."""

from launch import LaunchDescription

from prsrl_ros.graph.ros_launch import describe


def generate_launch_description() -> LaunchDescription:
    return describe("hardware")
