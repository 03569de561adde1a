"""All that faces a real robot without rclpy: its config, its messages, and who commands it."""

from prsrl_ros.robot.config import RobotConfig
from prsrl_ros.robot.sampler import Sample, Sampler

__all__ = ["RobotConfig", "Sample", "Sampler"]
