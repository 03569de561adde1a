"""pip's build backend: setuptools, with the ROS wheels as build tools where they exist."""

import platform
import sys
from pathlib import Path

from setuptools.build_meta import (  # noqa: F401
    build_editable,
    build_sdist,
    build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)


def get_requires_for_build_wheel(config_settings: object = None) -> list[str]:
    """The lines of requirements.txt, or nothing on a platform that has no ROS wheels."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64") or sys.version_info >= (3, 15):
        return []
    lines = Path(__file__).with_name("requirements.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


get_requires_for_build_editable = get_requires_for_build_wheel
