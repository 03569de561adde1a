"""Discovery beyond one host, inside network namespaces that have no route out."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from graph_harness import executable, rows, wait_until, words

ADDRESSES = ("10.213.0.1", "10.213.0.2")
SETTINGS = {"method": "prsrl", "episodes": 3, "steps": 40}
LISTENER = """
import rclpy
from prsrl_interfaces.msg import Observation
rclpy.init()
node = rclpy.create_node("listener")
for run in ("confined", "free"):
    node.create_subscription(Observation, f"{run}/observation", lambda _, r=run: print(r), 1)
print("listening")
rclpy.spin(node)
"""
# Fast DDS tells hosts apart by their machine ids, and would otherwise use shared memory.
OWN_HOST = """
mount -t tmpfs none /dev/shm && printf %032d "$0" > /dev/shm/id
[ ! -e /etc/machine-id ] || mount --bind /dev/shm/id /etc/machine-id
exec "$@"
"""


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True, capture_output=True)


@pytest.fixture
def hosts(lab):
    """Two hosts that share only a veth pair. Gives the function that starts a command on one."""
    if not shutil.which("ip") or os.geteuid() != 0:
        pytest.skip("network namespaces need root and iproute2")
    names = [f"prsrl-{os.getpid()}-{side}" for side in "ab"]
    with ExitStack() as made:
        try:
            for name in names:
                ip("netns", "add", name)
                made.callback(ip, "netns", "delete", name)
        except subprocess.CalledProcessError as error:
            pytest.skip(f"cannot make a network namespace: {error.stderr.decode()}")
        ip("-n", names[0], "link", "add", "wire", "type", "veth", "peer", "wire", "netns", names[1])
        for name, address in zip(names, ADDRESSES, strict=True):
            ip("-n", name, "address", "add", f"{address}/30", "dev", "wire")
            ip("-n", name, "link", "set", "wire", "up")
            ip("-n", name, "link", "set", "lo", "up")
            ip("-n", name, "route", "add", "224.0.0.0/4", "dev", "wire")  # multicast, to each other

        def start(host, *command, reach="LOCALHOST"):
            inside = ["ip", "netns", "exec", names[host], "sh", "-ec", OWN_HOST, host + 1]
            peers = {
                "ROS_STATIC_PEERS": ADDRESSES[1 - host],
                "ROS_AUTOMATIC_DISCOVERY_RANGE": reach,
            }
            return lab.start(*inside, *command, **peers)

        yield start


def launch(**settings):
    return executable("prsrl"), "launch", "helicopter", *words(**SETTINGS | settings)


@pytest.mark.parametrize("realtime", [False, True])
def test_the_plant_and_the_learner_work_on_two_hosts(lab, hosts, realtime):
    shared = {"network": True, "realtime": realtime, "rate_hz": 20, "theta": 1.0}
    robot = hosts(0, *launch(**shared, nodes="plant,teacher"))
    desk = hosts(1, *launch(**shared, nodes="learner,case_base,monitor", out="run"))
    desk.succeeds()
    robot.succeeds()
    log = rows(lab.folder / "run")
    assert len(log) == 3
    assert float(log[-1]["learner_share"]) > 0


def test_a_simulation_stays_on_its_host_whatever_the_environment_says(hosts):
    listener = hosts(1, sys.executable, "-c", LISTENER, reach="SUBNET")
    listener.wait_for("listening")
    run = hosts(0, *launch(episodes=100_000, namespace="confined", out="a"), reach="SUBNET")
    run.wait_for("episode 3/")
    hosts(0, *launch(episodes=100_000, namespace="free", out="b", network=True), reach="SUBNET")
    wait_until(lambda: listener.output.count("free") > 100, "a later run, which may leave")
    run.ctrl_c()
    assert run.wait() == 130
    assert "confined" not in listener.output
