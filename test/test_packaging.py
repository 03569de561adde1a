"""What must hold in every kind of install."""

import importlib
import shutil
import subprocess
import sys
from importlib import metadata
from xml.etree import ElementTree

import pytest
from graph_harness import ROOT

from prsrl_ros import share
from prsrl_ros.errors import RunError

FOLDERS = ("build_support", "config", "interfaces", "launch", "prsrl_ros", "resource")
NO_CACHES = shutil.ignore_patterns("__pycache__")
INSTALL = """
import setuptools
from distutils.core import run_setup
commands = ["build_py", "--build-lib=prefix/lib", "install_data", "--install-dir=prefix"]
distribution = run_setup("setup.py", commands, stop_after="config")
del distribution.cmdclass["install_data"]  # ours also compiles the interfaces
distribution.parse_command_line()
distribution.run_commands()
"""


def python(folder, *arguments):
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, timeout=200)


def files(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    names = {str(path) for path in paths if "__pycache__" not in path.parts}
    assert names, f"{folder} is empty"
    return names


def test_the_interfaces_have_the_version_of_the_package():
    manifests = [ROOT / "package.xml", ROOT / "interfaces" / "package.xml"]
    versions = {ElementTree.parse(path).findtext("version") for path in manifests}
    assert versions == {metadata.version("prsrl_ros")}


def test_every_executable_has_its_function():
    scripts = metadata.distribution("prsrl_ros").entry_points.select(group="console_scripts")
    assert "prsrl" in scripts.names
    for script in scripts:
        assert callable(script.load()), script.name


def test_every_interface_was_built():
    pytest.importorskip("rclpy")
    definitions = [*ROOT.glob("interfaces/msg/*.msg"), *ROOT.glob("interfaces/srv/*.srv")]
    assert definitions
    for path in definitions:
        assert hasattr(importlib.import_module(f"prsrl_interfaces.{path.parent.name}"), path.stem)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """What a source archive installs, but for the compiled interfaces. Its parent is the archive.

    The install that runs these tests may be editable, and then has every file whatever is shipped.
    """
    scratch = tmp_path_factory.mktemp("packaging").resolve()
    (scratch / "checkout").mkdir()
    for path in ROOT.iterdir():
        if path.is_file():
            shutil.copy(path, scratch / "checkout")
        elif path.name in FOLDERS:
            shutil.copytree(path, scratch / "checkout" / path.name, ignore=NO_CACHES)
    python(scratch / "checkout", "setup.py", "sdist", "--dist-dir", scratch)
    (archive,) = scratch.glob("*.tar.gz")
    subprocess.run(["tar", "-xf", archive, "--strip-components=1"], cwd=scratch, check=True)
    python(scratch, "-c", INSTALL)
    return scratch / "prefix"


def test_the_source_archive_can_build_the_interfaces(prefix):
    for folder in ("interfaces", "build_support"):
        assert files(prefix.parent / folder) == files(ROOT / folder)


def test_every_file_of_the_package_and_every_launch_and_config_file_is_shipped(prefix):
    assert files(prefix / "lib" / "prsrl_ros") == files(ROOT / "prsrl_ros")
    for folder in ("launch", "config"):
        assert files(prefix / "share" / "prsrl_ros" / folder) == files(ROOT / folder)


def test_an_installed_package_finds_the_share_folder_of_its_prefix(prefix, tmp_path, monkeypatch):
    monkeypatch.setattr(share, "__file__", prefix / "lib/prsrl_ros/share.py")
    assert share.share_path("config", "a.yaml") == prefix / "share/prsrl_ros/config/a.yaml"
    monkeypatch.setattr(share, "__file__", tmp_path / "lib/prsrl_ros/share.py")
    with pytest.raises(RunError, match="reinstall"):
        share.share_path("config")
