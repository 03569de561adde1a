"""Where the package's launch and configuration files are, found without importing ROS."""

import os
from collections.abc import Iterable
from pathlib import Path

from prsrl_ros.errors import RunError


def share_path(*parts: str) -> Path:
    """The path of a shipped file or folder, such as `share_path("config", "helicopter.yaml")`.

    An editable install and `colcon build --symlink-install` run from the checkout, which has the
    files at its top. A wheel and a plain `colcon build` put them in `<prefix>/share/prsrl_ros`.
    The path that `parts` name need not exist.
    """
    package = Path(__file__).resolve().parent
    if (package.parent / "resource" / "prsrl_ros").is_file():
        return package.parent.joinpath(*parts)
    for prefix in package.parents:
        if (prefix / "share" / "prsrl_ros").is_dir():
            return prefix.joinpath("share", "prsrl_ros", *parts)
    raise RunError(f"no share/prsrl_ros folder above {package}: reinstall the package")


def definition_file(name: str, prefixes: Iterable[Path]) -> Path | None:
    """The file of a type such as `nav_msgs/msg/Path`, in a sourced prefix, or in `prefixes`."""
    sourced = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    files = (prefix / "share" / f"{name}.msg" for prefix in (*map(Path, sourced), *prefixes))
    return next((file for file in files if file.is_file()), None)
