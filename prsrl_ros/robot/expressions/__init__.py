"""States, rewards and failures as expressions over a robot's inputs."""

from prsrl_ros.robot.expressions.parser import Vocabulary
from prsrl_ros.robot.expressions.scope import Scope
from prsrl_ros.robot.expressions.tree import Expression

__all__ = ["Expression", "Scope", "Vocabulary"]
