"""Bags of a robot's own topics, read through its mapping."""

import numpy as np
import pytest
from cart import cart_problem, drive

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Source
from prsrl_ros.runs.recordings import read_recordings

pytest.importorskip("mcap")
rosbag2 = pytest.importorskip("rosbags.rosbag2")
typesys = pytest.importorskip("rosbags.typesys")

STORE = typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
Vector, Twist = (STORE.types[f"geometry_msgs/msg/{name}"] for name in ("Vector3", "Twist"))
DRIVEN = drive(41)


def push(force):
    return Twist(Vector(force, 0.0, 0.0), Vector(0.0, 0.0, 0.0))


def usual(step, position, speed, force):
    return {"/odom": Vector(position, speed, 0.0), "/pid/cmd": push(force)}


def write_bag(path, messages=usual, storage="MCAP"):
    """Each period's messages follow each other by 5 ms, with some jitter."""
    rng, connections = np.random.default_rng(0), {}
    with rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage]) as bag:
        for step, row in enumerate(DRIVEN):
            for order, (topic, message) in enumerate(messages(step, *row).items()):
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = bag.add_connection(topic, kind, typestore=STORE)
                time_sec = 1.7e9 + step / 10 + order * 0.005 + rng.uniform(0, 0.004)
                bag.write(
                    connections[topic], int(time_sec * 1e9), STORE.serialize_cdr(message, kind)
                )
    return path


def read(path, **settings):
    return read_recordings(cart_problem(path.parent, recordings=path, **settings))


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_each_state_is_paired_with_the_command_that_answered_it(tmp_path, storage):
    first, second = read(write_bag(tmp_path / "bag", storage=storage), steps=20)
    np.testing.assert_array_equal(first.states, DRIVEN[:21, :2])
    np.testing.assert_array_equal(second.states[0], first.states[-1])
    np.testing.assert_allclose(4000 * first.actions[:, 0], DRIVEN[:20, 2])
    np.testing.assert_allclose(first.rewards, -2 * DRIVEN[1:21, 0] ** 2 - DRIVEN[:20, 2] ** 2 / 2)
    assert first.by(Source.TEACHER).all() and second.by(Source.TEACHER).all()


def test_steps_with_a_silent_or_absurd_sensor_are_not_learned_from(tmp_path):
    def faulty(step, position, speed, force):
        messages = usual(step, np.nan if step == 30 else position, speed, force)
        return {"/pid/cmd": push(force)} if 10 <= step < 20 else messages

    (episode,) = read(write_bag(tmp_path / "bag", faulty))
    assert np.isfinite(episode.states).all()
    assert episode.valid[:9].all() and episode.valid[20:29].all()
    assert not episode.valid[13:20].any() and not episode.valid[29:31].any()


def test_a_person_and_a_learner_are_told_from_the_teacher(tmp_path):
    def shared(step, position, speed, force):
        applied = {"/cmd": push(force + 50 * (10 <= step < 20))}
        person = {"/joy/cmd": push(7.0)} if step >= 30 else {}
        return usual(step, position, speed, force) | applied | person

    (episode,) = read(write_bag(tmp_path / "bag", shared))
    expected = [Source.TEACHER] * 10 + [Source.LEARNER] * 10 + [Source.TEACHER] * 10
    assert episode.sources[:35].tolist() == expected + [Source.HUMAN] * 5
    np.testing.assert_allclose(4000 * episode.actions[[15, 32], 0], [DRIVEN[15, 2] + 50, 7])


def test_topics_are_found_in_the_runs_namespace(tmp_path):
    bag = write_bag(tmp_path / "bag", lambda *row: {f"/a{t}": m for t, m in usual(*row).items()})
    assert read(bag, namespace="a")
    with pytest.raises(InputError, match="no message on odom in namespace /, only on /a/odom"):
        read(bag)


def test_a_topic_of_another_type_is_refused(tmp_path):
    bag = write_bag(tmp_path / "bag", lambda *row: usual(*row) | {"/odom": push(0.0)})
    with pytest.raises(InputError, match=r"/odom in .* is geometry_msgs/msg/Twist, not .*Vector3"):
        read(bag)


def test_someone_elses_cut_bag_is_read_and_left_as_it_is(tmp_path):
    bag = write_bag(tmp_path / "bag")
    (bag / "metadata.yaml").unlink()
    (file,) = bag.iterdir()
    file.write_bytes(cut := file.read_bytes()[:-200])
    np.testing.assert_array_equal(read(bag)[0].states[:30], DRIVEN[:30, :2])
    assert list(bag.iterdir()) == [file] and file.read_bytes() == cut
