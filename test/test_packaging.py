"""What must hold in every kind of install."""

import importlib
import shutil
from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree

import pytest

from prsrl_ros import share
from prsrl_ros.errors import RunError

ROOT = Path(__file__).resolve().parents[1]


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


def test_every_launch_and_config_file_is_shipped():
    files = [*ROOT.glob("launch/*.launch.py"), *ROOT.glob("config/*.*")]
    assert files
    for path in files:
        assert share.share_path(path.parent.name, path.name).read_bytes() == path.read_bytes()


def test_an_installed_package_finds_the_share_folder_of_its_prefix(tmp_path, monkeypatch):
    prefix = tmp_path.resolve()
    monkeypatch.setattr(share, "__file__", prefix / "lib/python3/site-packages/prsrl_ros/share.py")
    (prefix / "share/prsrl_ros").mkdir(parents=True)
    assert share.share_path("config", "a.yaml") == prefix / "share/prsrl_ros/config/a.yaml"
    shutil.rmtree(prefix / "share")
    with pytest.raises(RunError, match="reinstall"):
        share.share_path("config")
