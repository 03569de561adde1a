"""A first config for a robot, from what its topics carried while its controller drove."""

from prsrl_ros.robot.draft.survey import Survey
from prsrl_ros.robot.draft.text import draft

__all__ = ["Survey", "draft"]
