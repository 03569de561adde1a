"""What the launchers decide before any process starts."""

import pytest

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.graph.description import Exit, Graph
from prsrl_ros.graph.environment import node_environment
from prsrl_ros.settings.resolve import resolve

LAB = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
    "ROS_STATIC_PEERS": "robot.invalid",
    "ROS_DISCOVERY_SERVER": "robot.invalid:11811",
    "RMW_IMPLEMENTATION": "rmw_zenoh_cpp",
    "FASTRTPS_DEFAULT_PROFILES_FILE": "lab.xml",
}


def test_a_simulation_takes_no_way_out_from_the_environment(capsys):
    with pytest.raises(InputError, match="rmw_zenoh_cpp cannot promise: give network:=true"):
        node_environment(resolve({"teacher": "service"}), LAB)
    environment = node_environment(resolve({}), LAB | {"ROS_DOMAIN_ID": "7"})
    assert "network:=true runs it on rmw_zenoh_cpp" in capsys.readouterr().err
    assert not environment.items() & LAB.items()
    assert environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert environment["ROS_DOMAIN_ID"] == "7"


@pytest.mark.parametrize("settings", [{"network": True}, {"plant": "hardware"}])
def test_hardware_and_network_keep_the_environment(settings):
    assert node_environment(resolve(settings), LAB).items() >= LAB.items()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"teacher": "topic"}, "needs realtime:=true"),
        ({"teacher": "missing.py:advise"}, "cannot load teacher"),
        ({"nodes": "case_base"}, "start them together"),
        ({"nodes": "bridge"}, "this run has no bridge node"),
        ({"realtime": True, "stop_command": ""}, "real time needs stop_command"),
        ({"realtime": True, "stop_command": "0,0,0,2"}, "outside the action bounds"),
        ({"scales": "1,2"}, "scales has 2 entries, the state 12"),
        ({"gate": "sigmod"}, "did you mean 'sigmoid'"),
        ({"plant": "hardware"}, "needs config:=FILE"),
    ],
)
def test_a_run_that_cannot_work_is_refused_before_anything_is_written(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        Graph(resolve(settings | {"out": tmp_path / "run"}), print)
    assert not (tmp_path / "run").exists()


def test_only_in_real_time_is_a_dead_node_restarted_and_never_the_plant(tmp_path):
    for realtime in (False, True):
        graph = Graph(resolve({"realtime": realtime, "out": tmp_path / str(realtime)}), print)
        for node in graph.nodes:
            if realtime and node.name != "plant":
                assert graph.on_exit(node, -9) is Exit.RESPAWN
            else:
                with pytest.raises(RunError, match=f"the {node.name} node was killed by SIGKILL"):
                    graph.on_exit(node, -9)
