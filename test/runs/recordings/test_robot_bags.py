"""Bags of a robot's own topics, read through its mapping."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from cart import cart_problem, cart_settings, drive

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Source
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.runs.bags import folder
from prsrl_ros.runs.bags.decoding import decoder
from prsrl_ros.runs.bags.layout import Channel, Message
from prsrl_ros.runs.bags.mcap_file import scan
from prsrl_ros.runs.recordings import read_recordings
from prsrl_ros.settings.resolve import resolve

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


def write_bag(path, messages=usual, storage="MCAP", *, slowness=1, compression="NONE"):
    """Each period's messages follow each other by 5 ms, with some jitter."""
    rng, connections = np.random.default_rng(0), {}
    bag = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    bag.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with bag:
        for step, row in enumerate(DRIVEN):
            for order, (topic, message) in enumerate(messages(step, *row).items()):
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = bag.add_connection(topic, kind, typestore=STORE)
                time_sec = 1.7e9 + slowness * (step / 10 + order * 0.005 + rng.uniform(0, 0.004))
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


def test_what_came_out_of_a_smoother_is_learned_from_and_a_joystick_is_told_from_it(tmp_path):
    def smoothed(step, position, speed, _):
        outcome = (
            -3000.0 if 20 <= step < 25 else 1000.0 if step < 10 else min(300.0 * step, 4000) - 1700
        )
        return usual(step, position, speed, 1000.0 if step < 10 else 2300.0) | {
            "/out": push(outcome)
        }

    edit = ("human: {topic: joy/cmd}", "applied: {topic: out}")
    (episode,) = read(write_bag(tmp_path / "bag", smoothed), edit=edit)
    assert 4000 * episode.actions[9:14, 0] == pytest.approx([1000, 1300, 1600, 1900, 2200])
    assert (
        episode.sources[:30].tolist()
        == [Source.TEACHER] * 20 + [Source.HUMAN] * 5 + [Source.TEACHER] * 5
    )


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


def new(kind, *fields):
    return STORE.types[kind.replace("/", "/msg/")](*fields)


def stamp(step):
    return new("builtin_interfaces/Time", 100 + step // 10, step % 10 * 10**8)


def header(step, frame=""):
    return new("std_msgs/Header", stamp(step), frame)


def read_with(bag, odom_type, x, y):
    edit = ("{topic: odom, type: geometry_msgs/msg/Vector3}", f"{{topic: odom, type: {odom_type}}}")
    settings = cart_settings(bag.parent, edit, recordings=bag)
    text = settings["config"].read_text().replace("odom.x", x).replace("odom.y", y)
    settings["config"].write_text(text)
    return read_recordings(make_problem(resolve(settings)))


def assert_whole(episodes):
    (episode,) = episodes
    np.testing.assert_allclose(episode.states[:40], DRIVEN[:40, :2])
    np.testing.assert_allclose(4000 * episode.actions[:39, 0], DRIVEN[:39, 2])
    assert len(episode) <= 40 and episode.valid.all()


@pytest.mark.parametrize("slowness", [0.2, 3])
def test_a_simulation_is_read_by_its_clock_or_else_by_its_stamps(tmp_path, slowness):
    def clocked(step, *row):
        return {"/clock": new("rosgraph_msgs/Clock", stamp(step))} | usual(step, *row)

    def stamped(step, *row):
        messages = usual(step, *row)
        odom = new("geometry_msgs/Vector3Stamped", header(step), messages["/odom"])
        return messages | {"/odom": odom}

    assert_whole(read(write_bag(tmp_path / "clocked", clocked, slowness=slowness)))
    bag = write_bag(tmp_path / "stamped", stamped, slowness=slowness if slowness > 1 else 0.6)
    assert_whole(read_with(bag, "geometry_msgs/Vector3Stamped", "odom.vector.x", "odom.vector.y"))


def test_nothing_is_learned_across_a_reset_of_the_simulation(tmp_path):
    def reset(step, *row):
        return {"/clock": new("rosgraph_msgs/Clock", stamp(step % 20))} | usual(step, *row)

    (episode,) = read(write_bag(tmp_path / "bag", reset, slowness=2))
    rows = [DRIVEN[:, 0].tolist().index(x) for x in episode.states[:, 0]]
    learned = [(a, b) for a, b, valid in zip(rows, rows[1:], episode.valid, strict=False) if valid]
    assert len(learned) > 33 and all(b == a + 1 != 20 for a, b in learned)


def test_transforms_in_a_bag_are_used_as_they_are_live(tmp_path):
    def link(step, parent, child, x):
        level = new("geometry_msgs/Quaternion", 0.0, 0.0, 0.0, 1.0)
        moved = new("geometry_msgs/Transform", Vector(x, 0.0, 0.0), level)
        stamped = new("geometry_msgs/TransformStamped", header(step, parent), child, moved)
        return new("tf2_msgs/TFMessage", [stamped])

    def framed(step, position, *row):
        static = {} if step else {"/tf_static": link(0, "map", "odom", 5.0)}
        return static | {"/tf": link(step, "odom", "base", position - 5)} | usual(step, 0.0, *row)

    bag = write_bag(tmp_path / "bag", framed)
    (episode,) = read_with(bag, "geometry_msgs/Vector3", "pose_in('base', 'map').x", "odom.y")
    np.testing.assert_allclose(episode.states[:40, 0], DRIVEN[:40, 0])


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("compression", ["FILE", "MESSAGE"])
def test_a_compressed_bag_opens_from_its_folder_and_from_its_file(tmp_path, storage, compression):
    bag = write_bag(tmp_path / "bag", storage=storage, compression=compression)
    bag = bag.rename(tmp_path / "50% of #2?")
    assert_whole(read(bag))
    (bag / "metadata.yaml").unlink()
    assert_whole(read(bag))
    assert_whole(read_recordings(cart_problem(tmp_path, recordings=next(bag.iterdir()))))


def test_topics_that_are_not_used_never_matter(tmp_path):
    (file,) = write_bag(tmp_path / "bag").glob("*.mcap")
    odd = [
        Channel("/add/_service_event", "a/srv/Add_Event", b"int64 a\n---\nint64 sum\n"),
        Channel("/log", "foxglove.Log", b"\xff{", "jsonschema", qos="- {"),
        Channel("/other", "geometry_msgs/msg/Vector3", b"string x"),
    ]
    folder.rewrite(file, [*scan(file), *(Message(each, 17 * 10**17, b"?") for each in odd)])
    assert_whole(read(file.parent))


def test_a_bag_without_definitions_takes_the_standard_and_the_installed_ones(tmp_path, monkeypatch):
    bag = write_bag(tmp_path / "bag", storage="SQLITE3")
    with closing(sqlite3.connect(next(bag.glob("*.db3")))) as database:
        database.executescript(
            "DROP TABLE message_definitions;"
            "UPDATE topics SET type = 'cart_msgs/msg/State' WHERE name = '/odom'"
        )
    own = (bag, "cart_msgs/State", "odom.at.x", "odom.at.y")
    with pytest.raises(InputError, match="no definition of cart_msgs/msg/State: source the"):
        read_with(*own)
    (tmp_path / "share/cart_msgs/msg").mkdir(parents=True)
    (tmp_path / "share/cart_msgs/msg/State.msg").write_text("geometry_msgs/Point at  # m")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    assert_whole(read_with(*own))
    decoder.cache_clear()


def test_what_a_killed_recorder_left_in_sqlites_journal_is_read(tmp_path):
    bag = write_bag(tmp_path / "bag", storage="SQLITE3")
    with closing(sqlite3.connect(next(bag.glob("*.db3")))) as database:
        database.executescript(
            "CREATE TABLE later AS SELECT * FROM messages WHERE id > 20;"
            "DELETE FROM messages WHERE id > 20; PRAGMA journal_mode = WAL;"
            "INSERT INTO messages SELECT * FROM later"
        )
        killed = shutil.copytree(bag, tmp_path / "killed")
    assert_whole(read(killed))


def test_a_bag_that_lacks_one_of_its_files_is_refused(tmp_path):
    (file,) = write_bag(tmp_path / "bag").glob("*.mcap")
    file.rename(file.with_name("other.mcap"))
    with pytest.raises(InputError, match=f"lacks {file.name}"):
        read(file.parent)
