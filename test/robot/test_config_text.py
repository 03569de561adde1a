"""A configuration as editors and tools save it."""

import json

import pytest
import yaml

from prsrl_ros.robot import RobotConfig
from prsrl_ros.settings.files import parameter_file
from prsrl_ros.settings.resolve import resolve

BASE = """\
robot:
  rate_hz: 20
  constants: {cone: radians(30), near: 1.5e-1}
  frames: {topic: tf}
  inputs:
    plan: {topic: plan, type: nav_msgs/Path, max_age_sec: .inf}
    scan: {topic: scan, type: sensor_msgs/LaserScan}
  state:
    offset: {field: "cross_track(plan, 'base')", soft_limits: 0.3}
  reward: -100 * offset ** 2 - abs(turn)
  failure:
    blocked: nearest(scan, -cone, cone) < near
  action: {turn: {field: angular.z, bounds: 1.5}}
  command: {topic: cmd, type: geometry_msgs/Twist}
"""


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + BASE.replace("\n", "  \r\n"),
        BASE.replace("reward: -100 * offset", "reward: |\n    -1e2*offset\n     "),
        BASE.replace("reward: -100", "reward: >-\n    -100\n   ").replace("1.5e-1", "15e-2"),
        BASE.replace("'base')\"", '"base")\'').replace('"cross', "'cross"),
        BASE.replace("failure:\n    blocked", "failure.blocked").replace("< near", "< near  # m"),
        json.dumps(yaml.safe_load(BASE)).replace("Infinity", '"inf"'),
    ],
)
def test_a_config_reads_the_same_however_it_was_saved(tmp_path, text):
    def meaning(written):
        (tmp_path / "robot.yaml").write_bytes(written.encode())
        settings = resolve({"plant": "hardware", "config": tmp_path / "robot.yaml"})
        config = RobotConfig.parse(settings.robot)
        rules = {name: str(rule) for name, rule in config.failures.items()}
        return (config.signature, rules, config.frames, config.inputs), parameter_file(settings)

    found, saved_in_a_run = meaning(text)
    assert text != BASE and found == meaning(BASE)[0] == meaning(saved_in_a_run)[0]
