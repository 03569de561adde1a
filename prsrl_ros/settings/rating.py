"""Settings of a person's reward."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class RatingSettings:
    """A person's reward"""
