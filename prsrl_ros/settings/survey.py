"""Settings of the survey's gates, criteria and improvers."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SurveySettings:
    """The survey's parts"""
