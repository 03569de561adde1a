"""The guided method: Algorithm 2 as it is, with improvement from models. See docs/guided.md."""

from prsrl_ros.learning.guided.improver import GuidedImprover
from prsrl_ros.learning.guided.latch import Latch

__all__ = ["GuidedImprover", "Latch"]
