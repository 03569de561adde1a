"""The example's two scripts as real processes, watched through the example's configuration."""

import time
from itertools import count

import numpy as np
import pytest
from example_robot import CONFIG, EXAMPLE
from graph_harness import Lab

from prsrl_ros.robot import RobotConfig, Sampler

rclpy = pytest.importorskip("rclpy")
from geometry_msgs.msg import PointStamped, Wrench  # noqa: E402
from nav_msgs.msg import Odometry  # noqa: E402
from rcl_interfaces.srv import SetParameters  # noqa: E402
from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.qos import qos_profile_sensor_data  # noqa: E402
from std_msgs.msg import String  # noqa: E402


class Watcher:
    def __init__(self, context):
        self.node = rclpy.create_node(
            "watcher", context=context, automatically_declare_parameters_from_overrides=True
        )
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self.sampler, self.source = Sampler(CONFIG), None
        for name, kind in (("odom", Odometry), ("goal", Odometry), ("depth", PointStamped)):
            self.node.create_subscription(
                kind,
                CONFIG.inputs[name].topic,
                lambda message, name=name: self.sampler.receive(name, message, time.monotonic()),
                qos_profile_sensor_data,
            )
        self.node.create_subscription(
            String, "thrust/source", lambda message: setattr(self, "source", message.data), 1
        )
        self._parameters = self.node.create_client(SetParameters, "robot/set_parameters")

    def until(self, condition):
        """Sample at the control rate until `condition(sample)` holds."""
        for _ in range(600):
            period_end = time.monotonic() + CONFIG.spec.period_sec
            while (left := period_end - time.monotonic()) > 0:
                self._executor.spin_once(timeout_sec=left)
            if condition(sample := self.sampler.sample(time.monotonic())):
                return sample
        pytest.fail(f"still {sample}, driven by {self.source}")

    def break_depth(self, fault):
        assert self._parameters.wait_for_service(20)
        value = rclpy.Parameter("depth_fault", value=fault).to_parameter_msg()
        self._parameters.call_async(SetParameters.Request(parameters=[value]))


@pytest.fixture(scope="module")
def watcher(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("example")) as lab, pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        patch.delenv("ROS_STATIC_PEERS", raising=False)
        arguments = ["--ros-args", "-r", "__ns:=/example"]
        processes = [
            lab.script(EXAMPLE / "robot.py", *arguments, message_loss=0.05),
            lab.script(EXAMPLE / "controller.py", *arguments),
        ]
        context, config = rclpy.Context(), str(EXAMPLE / "robot.yaml")
        context.init(["", *arguments, "--params-file", config], domain_id=lab.domain)
        try:
            watcher = Watcher(context)
            watcher.until(lambda _: watcher.source == "pid")
            yield watcher
        finally:
            context.shutdown()
        for process in processes:
            process.ctrl_c()
            process.wait()
            process.assert_clean_exit()


def test_ros_itself_reads_the_same_configuration(watcher):
    nested = {}
    for name, parameter in watcher.node.get_parameters_by_prefix("robot").items():
        *parents, key = name.split(".")
        section = nested
        for parent in parents:
            section = section.setdefault(parent, {})
        section[key] = parameter.value
    read = RobotConfig.parse(nested)
    for part in ("signature", "spec", "task_settings", "inputs", "command", "teacher"):
        assert getattr(read, part) == getattr(CONFIG, part)


def test_the_pid_follows_the_goal(watcher):
    watcher.until(lambda sample: watcher.source == "pid" and abs(sample.state[:2]).max() < 0.1)
    samples = []
    watcher.until(lambda sample: samples.append(sample) or len(samples) == 100)
    states = np.array([sample.state for sample in samples if not sample.problem])
    assert len(states) > 80 and abs(states[:, :2]).mean() < 0.1
    assert abs(states[:, 4:]).max() > 0.03


def test_the_learners_topic_has_priority_until_it_falls_silent(watcher):
    publisher = watcher.node.create_publisher(Wrench, CONFIG.command.topic, 1)
    CONFIG.write_action(command := Wrench(), CONFIG.stop_command)
    watcher.until(lambda _: watcher.source == "pid")
    watcher.until(lambda _: publisher.publish(command) or watcher.source == "learner")
    watcher.until(lambda _: watcher.source == "pid")


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        ("silent", "depth is stale"),
        ("frozen", "depth is frozen"),
        ("nan", "depth is not usable: point.z is nan"),
        ("jump", "depth jumped"),
    ],
)
def test_each_fault_of_the_depth_sensor_is_noticed(watcher, fault, problem):
    def noticed(sample):
        if fault == "jump" and not (period := next(periods)) % 20:  # a stall can hide one
            watcher.break_depth("none" if period % 40 else fault)
        return problem in (sample.problem or "")

    watcher.until(lambda sample: not sample.problem)
    watcher.break_depth(fault)
    periods = count(1)
    assert not watcher.until(noticed).failed
    watcher.break_depth("none")
    watcher.until(lambda sample: not sample.problem and watcher.source == "pid")
