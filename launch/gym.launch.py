"""Learn on a Gymnasium environment: give env, failure and teacher."""

from launch import LaunchDescription

from prsrl_ros.graph.ros_launch import describe


def generate_launch_description() -> LaunchDescription:
    return describe("gym")
