"""From a robot's own messages to states, and from actions to its commands, without ROS."""

from prsrl_ros.plants.mapping.config import RobotConfig
from prsrl_ros.plants.mapping.sampler import Sample, Sampler

__all__ = ["RobotConfig", "Sample", "Sampler"]
