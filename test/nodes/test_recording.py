"""The recorder, as a real process over real DDS."""

import os
import signal
import subprocess

import pytest
from example_robot import EXAMPLE
from geometry_msgs.msg import Wrench
from graph_harness import executable, rows, wait_until, words
from recorded_runs import assert_bag_matches_log, decoded, saved_episode, trained

from prsrl_ros.nodes import topics
from prsrl_ros.nodes.inputs import message_type
from prsrl_ros.runs.bags.mcap_file import scan
from prsrl_ros.runs.bags.reader import open_bag
from prsrl_ros.runs.report.sources import read_run
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import train

pytest.importorskip("mcap")
pytest.importorskip("rosbags")


def test_the_bag_has_every_step_though_the_recorder_freezes(lab, probe):
    """An episode is longer than what publishers keep, so the plant has to wait."""
    settings = {"method": "prsrl", "episodes": 2, "steps": topics.OBSERVATION.kept + 100}
    seen = probe.listen(topics.PROGRESS.type, "/lab/progress")
    further = "odom,/nothing"
    run = lab.launch(**settings, record=True, record_topics=further, namespace="lab", out="run")
    wait_until(lambda: rows(lab.folder / "run"), "an episode", timeout=120)
    recorder = run.node("recorder")
    os.kill(recorder, signal.SIGSTOP)
    start = len(seen)
    wait_until(lambda: len(seen) > start + 6 and seen[-1] == seen[-6], "the plant to wait")
    assert seen[-1].steps < settings["steps"]
    os.kill(recorder, signal.SIGCONT)
    run.succeeds()

    assert rows(lab.folder / "run") == rows(trained(lab.folder / "trained", **settings))
    recorded = assert_bag_matches_log(lab.folder / "run", "/lab/recorded/")
    assert recorded["/lab/recorded/topics/lab/odom"][0].child_frame_id == "base_link"
    assert "nothing published /nothing" in run.output
    from_bag, from_folder = (
        read_run(lab.folder / path, "", in_detail=True) for path in ("run/bag", "run")
    )
    assert from_bag.rows == from_folder.rows
    assert from_bag.traces[1].distances == pytest.approx(from_folder.traces[1].distances)


def test_steps_that_a_frozen_recorder_loses_in_real_time_are_counted(lab, probe):
    seen = probe.listen(topics.PROGRESS.type, "progress")
    settings = {"method": "teacher", "realtime": True, "rate_hz": 100, "episodes": 1, "steps": 1300}
    run = lab.launch(**settings, record=True, out="run")
    wait_until(lambda: seen and seen[-1].steps, "the first steps")
    os.kill(run.node("recorder"), signal.SIGSTOP)
    frozen_at = seen[-1].steps
    wait_until(lambda: seen[-1].steps > frozen_at + 2 * topics.MOST_KEPT, "the history to overflow")
    os.kill(run.node("recorder"), signal.SIGCONT)
    assert run.wait() == 1
    (row,) = rows(lab.folder / "run")
    lost = int(row["steps"]) + 1 - len(decoded(lab.folder / "run/bag")["/recorded/observation"])
    assert lost and f"the bag lacks {lost:,} observations" in run.output


def test_hardware_is_recorded_by_default_and_playing_it_back_commands_nothing(lab, probe):
    lab.script(EXAMPLE / "robot.py")
    lab.script(EXAMPLE / "controller.py")
    sent = probe.listen(Wrench, "thrust/learner")
    config, further = EXAMPLE / "robot.yaml", "thrust/learner,thrust/pid"
    run = lab.launch(
        "hardware", config=config, episodes=3, steps=30, record_topics=further, out="run"
    )
    run.wait_for("episode 1/", timeout=120)
    live = {name for name, _ in probe.node.get_topic_names_and_types()}
    assert {"/command", "/thrust/learner", "/thrust/pid"} <= live
    run.succeeds()

    bag = lab.folder / "run" / "bag"
    recorded = decoded(bag)
    for row in rows(lab.folder / "run"):
        seen = [m for m in recorded["/recorded/observation"] if m.episode == int(row["episode"])]
        assert sum(m.reward for m in seen) == pytest.approx(float(row["return"]))
    assert any(not len(command.action) for command in recorded["/recorded/command"])
    assert recorded["/recorded/topics/thrust/pid"]
    assert not live & recorded.keys()
    assert len(read_run(bag, "", in_detail=True).rows) == 3

    messages = list(scan(bag / "bag_0.mcap"))
    players = {
        channel: probe.node.create_publisher(message_type(channel.type), channel.topic, 1000)
        for channel in {message.channel for message in messages}
    }
    played, before = probe.listen(Wrench, "/recorded/topics/thrust/pid"), len(sent)
    wait_until(lambda: any(each.get_subscription_count() for each in players.values()), "a match")
    for message in messages:
        players[message.channel].publish(message.data)
    wait_until(lambda: played, "the playback")
    listened_to = [c.topic for c, player in players.items() if player.get_subscription_count()]
    assert listened_to == ["/recorded/topics/thrust/pid"]
    assert len(sent) == before


def test_a_full_disk_costs_only_the_episode_under_way(lab):
    private = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]
    (lab.folder / "disk").mkdir()
    mount = "mount -t tmpfs -o size=400k small disk"
    if subprocess.run([*private, mount], cwd=lab.folder, check=False).returncode:
        pytest.skip("this user may not mount a small disk")
    settings = {"method": "prsrl", "steps": 100, "eta": 50}
    script = f'{mount} && "$@"; status=$?; cp -r disk/run run; exit $status'
    launch = [executable("prsrl"), "launch", *words(**settings, episodes=1000, record=True)]
    run = lab.start(*private, script, "sh", *launch, "out:=disk/run")
    assert run.wait() == 1
    assert "No space left on device" in run.output
    run.assert_clean_exit()

    folder = lab.folder / "run"
    saved = saved_episode(folder)
    with open_bag(folder / "bag") as bag:
        *_, (_, _, last) = bag.messages(["/recorded/observation"])
    assert 2 <= len(rows(folder)) <= saved and last.episode - saved in (0, 1)
    assert_bag_matches_log(folder)
    train(resolve({"resume": folder, "episodes": saved + 2}))
    assert rows(folder) == rows(trained(lab.folder / "whole", **settings, episodes=saved + 2))
