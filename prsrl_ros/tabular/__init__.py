"""Safe-RL methods for finite problems, from the survey of García and Fernández (2015).

They are for study and comparison. Nothing else in prsrl_ros imports this package.
"""

from prsrl_ros.tabular.loop import METHODS, Run, learn
from prsrl_ros.tabular.relational import GUIDANCE, BlocksRun, learn_blocks
from prsrl_ros.tabular.world import WORLDS, Outcome, World

__all__ = [
    "GUIDANCE",
    "METHODS",
    "WORLDS",
    "BlocksRun",
    "Outcome",
    "Run",
    "World",
    "learn",
    "learn_blocks",
]
