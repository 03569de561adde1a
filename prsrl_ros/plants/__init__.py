"""Simulated plants, their teachers, and adapters for other people's plants."""

from prsrl_ros.plants.helicopter import Helicopter, helicopter_teacher, random_wind

__all__ = ["Helicopter", "helicopter_teacher", "random_wind"]
