"""Settings of the guided method."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class GuidedSettings:
    """The guided method"""
