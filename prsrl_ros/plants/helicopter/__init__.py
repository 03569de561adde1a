"""The generalized hovering task of the 2008 and 2009 RL Competitions."""

from prsrl_ros.plants.helicopter.plant import Helicopter, Motion
from prsrl_ros.plants.helicopter.teacher import helicopter_teacher
from prsrl_ros.plants.helicopter.wind import WINDS, random_wind, wind_parameters

__all__ = ["WINDS", "Helicopter", "Motion", "helicopter_teacher", "random_wind", "wind_parameters"]
