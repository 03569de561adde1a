"""The launch files under launch_testing, included in another description as users include them."""

import os
import tempfile
import unittest
from pathlib import Path

import pytest
from graph_harness import Lab, require_launch, rows

from prsrl_ros.settings.resolve import resolve
from prsrl_ros.share import share_path
from prsrl_ros.training import train

require_launch()

import launch_testing  # noqa: E402
from launch import LaunchDescription, actions  # noqa: E402
from launch_ros.actions import PushRosNamespace, SetParameter  # noqa: E402
from launch_testing.actions import ReadyToTest  # noqa: E402
from launch_testing.asserts import assertExitCodes  # noqa: E402
from launch_testing.util import KeepAliveProc  # noqa: E402

NODES = ("plant", "teacher", "case_base", "learner", "monitor")
SETTINGS = {"episodes": "3", "steps": "40", "seed": "5", "k": "6", "sigma": "9e-3"}


@pytest.mark.launch_test
@launch_testing.parametrize(
    "plant, passed, namespace", [("helicopter", "rig", "lab.rig"), ("business", "lab", "lab")]
)
def generate_test_description(plant, passed, namespace):
    """The second is Nav2's way: it pushes a namespace, and passes the same one on."""
    scratch = tempfile.TemporaryDirectory()
    out = Path(scratch.name) / "run"
    lab = Lab(scratch.name)
    own = lab.environment.items() - os.environ.items()
    included = actions.IncludeLaunchDescription(
        str(share_path("launch", f"{plant}.launch.py")),
        launch_arguments=(SETTINGS | {"out": str(out), "namespace": passed}).items(),
    )
    description = [
        *(actions.SetEnvironmentVariable(name, value) for name, value in own),
        actions.DeclareLaunchArgument("robot", default_value="waffle"),
        actions.GroupAction([PushRosNamespace("lab"), SetParameter("foreign", 1), included]),
        KeepAliveProc(),
        ReadyToTest(),
    ]
    return LaunchDescription(description), {"out": out, "scratch": scratch, "lab": lab}


class TestWhileRunning(unittest.TestCase):
    def test_the_run_finishes_in_the_pushed_namespace(self, proc_output, proc_info, namespace):
        proc_output.assertWaitFor(f"[{namespace}.monitor]: episode 3/3", timeout=120)
        for name in NODES:
            proc_info.assertWaitForShutdown(f"prsrl_{name}", timeout=30)


@launch_testing.post_shutdown_test()
class TestAfterwards(unittest.TestCase):
    def test_every_node_exits_cleanly(self, proc_info):
        for name in NODES:
            assertExitCodes(proc_info, process=f"prsrl_{name}")

    def test_the_episodes_are_those_of_one_process(self, plant, out):
        trained = train(resolve(SETTINGS | {"plant": plant, "out": out.with_name("trained")}))
        assert rows(out) == rows(trained.path)
