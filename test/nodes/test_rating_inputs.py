"""A person with a joystick, beside a robot whose config has no reward."""

import yaml
from example_robot import EXAMPLE
from geometry_msgs.msg import Vector3, Wrench
from graph_harness import rows, wait_until
from sensor_msgs.msg import Joy
from std_msgs.msg import Int8

from prsrl_interfaces.msg import Decision
from prsrl_ros.runs.bags.reader import open_bag
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.runs.recordings.run_bag import RunBag


def test_a_held_button_a_message_and_a_takeover_are_one_rating_each(lab, probe):
    document = yaml.safe_load((EXAMPLE / "robot.yaml").read_text())
    robot = document["/**"]["ros__parameters"]["robot"]
    for entry in (*robot["state"].values(), *robot["action"].values()):
        entry.pop("weight", None), entry.pop("target", None)
    for source in (*robot["inputs"].values(), robot["teacher"]):
        source["max_age_sec"] = 2.0
    robot["inputs"]["depth"]["frozen_after_sec"] = 3.0
    robot["human"] = {"topic": "teleop", "max_age_sec": 2.0}
    (lab.folder / "robot.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
    buttons, words = [], []
    probe.repeat(Joy, "joy", lambda: Joy(buttons=buttons.pop(0) if buttons else [0, 0]))
    probe.repeat(Int8, "rating", lambda: Int8(data=words.pop()) if words else None)
    probe.repeat(Wrench, "teleop", lambda: Wrench(force=Vector3(x=3.0, z=8.0)))
    decisions = probe.decisions()
    lab.script(EXAMPLE / "robot.py", seed=2), lab.script(EXAMPLE / "controller.py")
    settings = {"rating": "alone", "joy_topic": "joy", "steps": 20, "episodes": 1000}
    run = lab.launch("hardware", config="robot.yaml", out="run", takeover_is_bad=True, **settings)

    def let_episodes_pass(count):
        done = len(rows(lab.folder / "run"))
        wait_until(lambda: len(rows(lab.folder / "run")) >= done + count, "more episodes")

    let_episodes_pass(1)
    buttons += [[1, 0]] * 8 + [[0, 0]] * 4 + [[0, 1]] * 8 + [[0, 0]] * 4
    wait_until(lambda: not buttons, "the presses")
    words.append(-5)
    let_episodes_pass(2)
    wait_until(lambda: probe.switch("arm").success, "arming")
    decisions.next(3)
    probe.switch("takeover")
    decisions.until(Decision.HUMAN)
    let_episodes_pass(2)
    run.ctrl_c()
    run.wait()
    run.assert_clean_exit()

    with open_bag(*RunFolder(lab.folder / "run").bags()) as bag:
        seen = [message for _, message in RunBag.find(bag).messages("observation")]
    assert [message.rating for message in seen if message.rating] == [1, -1, -1, -1]
    assert next(message for message in seen if message.applied_by == Decision.HUMAN).rating == -1
    assert not any(message.reward for message in seen)
