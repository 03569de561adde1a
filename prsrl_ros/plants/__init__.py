"""Simulated plants, their teachers, and adapters for other people's plants."""

from prsrl_ros.plants.business import Business, business_teacher
from prsrl_ros.plants.gym_plant import GymPlant
from prsrl_ros.plants.helicopter import Helicopter, helicopter_teacher, random_wind

__all__ = [
    "Business",
    "GymPlant",
    "Helicopter",
    "business_teacher",
    "helicopter_teacher",
    "random_wind",
]
