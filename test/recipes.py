"""The stand-ins of examples/stacks, each with its recipe."""

import importlib
import sys

from graph_harness import ROOT

from prsrl_ros.robot import RobotConfig
from prsrl_ros.settings.files import read_parameters

FOLDER = ROOT / "examples" / "stacks"
NAMES = ("nav2_base", "control_arm", "mavros_drone")

sys.path.append(str(FOLDER))
stand_in = importlib.import_module("stand_in")


class Recipe:
    def __init__(self, name, file=None):
        self.name = name
        self.script, self.file = FOLDER / f"{name}.py", file or FOLDER / f"{name}.yaml"
        self.config = RobotConfig.parse(read_parameters(self.file, "")["robot"])

    def stand_in(self, seed=0):
        """The robot without a graph."""
        return getattr(importlib.import_module(self.name), self.name.title().replace("_", ""))(seed)

    def alone(self, robot, seconds):
        """Let the controller drive, and give what the robot publishes."""
        end_sec = robot.time_sec + seconds - 1e-6
        while robot.time_sec < end_sec:
            for topic, message in robot.tick():
                if topic == self.config.teacher.topic:
                    robot.receive(message)
                yield topic, message

    def start(self, lab, use_sim_time=False, **parameters):
        """The robot's process, behind the multiplexer."""
        command, teacher = self.config.command, self.config.teacher
        lab.node(
            "multiplexer",
            type=command.type,
            teacher_topic=teacher.topic,
            command_topic=command.topic,
            use_sim_time=use_sim_time,
        )
        return lab.script(self.script, publish_clock=use_sim_time, **parameters)
