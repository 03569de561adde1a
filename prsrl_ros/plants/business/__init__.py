"""A market of six companies, in the spirit of the SIMBA business game but of our own design."""

from prsrl_ros.plants.business.plant import Business
from prsrl_ros.plants.business.quantities import Decisions, Report
from prsrl_ros.plants.business.strategies import business_teacher

__all__ = ["Business", "Decisions", "Report", "business_teacher"]
