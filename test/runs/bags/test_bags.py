"""Our bags without ROS: cut, repaired, added to, and learned from. The sample's is a real one."""

import shutil

import numpy as np
import pytest
import yaml
from graph_harness import rows
from recorded_runs import SAMPLE, assert_bag_matches_log, contents, decoded, trained

from prsrl_ros.errors import InputError
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.runs.atomic import locked
from prsrl_ros.runs.bags import writer
from prsrl_ros.runs.bags.mcap_file import scan
from prsrl_ros.runs.bags.reader import open_bag
from prsrl_ros.runs.bags.writer import BagWriter
from prsrl_ros.runs.recordings import limits, read_recordings
from prsrl_ros.settings.resolve import resolve

pytest.importorskip("mcap")
pytest.importorskip("rosbags")

WHOLE = (SAMPLE / "bag" / "bag_0.mcap").read_bytes()
MESSAGES = list(scan(SAMPLE / "bag" / "bag_0.mcap"))
OBSERVATION = "/recorded/observation"


def cut_bag(folder, size, tail=b""):
    folder.mkdir()
    (folder / "bag_0.mcap").write_bytes(WHOLE[:size] + tail)
    return folder


def episodes_in(*paths, **settings):
    return read_recordings(make_problem(resolve({"recordings": [*paths], **settings})))


def test_a_bag_cut_anywhere_is_repaired_up_to_its_last_whole_chunk(tmp_path):
    from mcap.reader import make_reader

    with (SAMPLE / "bag" / "bag_0.mcap").open("rb") as stream:
        chunks = make_reader(stream).get_summary().chunk_indexes
    ends = [chunk.chunk_start_offset + chunk.chunk_length for chunk in chunks]
    counts = [  # an index has 15 bytes of its own, and 16 for each message
        (chunk.message_index_length - 15 * len(chunk.message_index_offsets)) // 16
        for chunk in chunks
    ]
    drawn = np.random.default_rng(0).integers(len(WHOLE), size=12).tolist()
    for size in {0, 5, 40, ends[2] - 1, ends[2], len(WHOLE) - 1, *drawn}:
        zeros = bytes(size % 2 * 4096)  # as a power cut can leave
        bag = cut_bag(tmp_path / str(size), size, zeros)
        expected = sum(count for end, count in zip(ends, counts, strict=True) if end <= size)
        with open_bag(bag) as opened:
            assert sum(map(opened.count, opened.types)) == expected, size
        if expected:
            assert list(scan(bag / "bag_0.mcap")) == MESSAGES[:expected]
            assert sum(map(len, decoded(bag).values())) == expected


def test_a_cut_bag_that_is_in_use_is_read_from_a_copy(tmp_path):
    bag = cut_bag(tmp_path / "bag", len(WHOLE) // 2)
    before = contents(bag)
    with locked(bag):
        assert episodes_in(bag)
    assert contents(bag) == before


def test_a_sound_bag_is_not_touched(tmp_path):
    bag = shutil.copytree(SAMPLE / "bag", tmp_path / "bag")
    before = contents(bag)
    episodes_in(bag)
    assert contents(bag) == before


def test_episodes_after_the_checkpoint_are_set_aside_and_not_lost(tmp_path):
    bag = cut_bag(tmp_path / "bag", len(WHOLE) - 1)
    BagWriter(bag, "/recorded/", 2).close()
    topics = decoded(bag)
    assert {message.episode for message in topics[OBSERVATION]} == {1, 2}
    assert min(m.episode for m in topics["/recorded/unfinished/observation"]) == 3
    assert sum(map(len, topics.values())) == len(MESSAGES)
    assert len(episodes_in(bag)) == 2


def test_a_long_bag_is_split_into_files_that_each_stand_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_FILE_MESSAGES", len(MESSAGES) // 3)
    bag = BagWriter(tmp_path / "bag", "/recorded/", 0)
    for message in MESSAGES:
        bag.write(*message)
        if message.channel.topic.endswith("status"):
            bag.flush()
    bag.close()
    shutil.copy(SAMPLE / "episodes.csv", tmp_path)
    topics = assert_bag_matches_log(tmp_path)
    (listed,) = yaml.safe_load((tmp_path / "bag" / "metadata.yaml").read_bytes()).values()
    assert len(listed["files"]) >= 3
    assert listed["message_count"] == sum(map(len, topics.values()))
    assert 0 < len(episodes_in(tmp_path / "bag" / "bag_1.mcap")) < len(rows(SAMPLE))


@pytest.mark.parametrize("path", ["", "bag", "bag/bag_0.mcap"])
def test_a_run_its_bag_and_its_file_give_the_episodes_that_were_flown(path):
    episodes, log = episodes_in(SAMPLE / path), rows(SAMPLE)
    assert [e.total_reward for e in episodes] == pytest.approx([float(r["return"]) for r in log])
    assert [np.mean(e.sources == 1) for e in episodes] == [float(r["teacher_share"]) for r in log]


def test_a_run_seeded_from_a_bag_explores_from_its_first_episode(tmp_path):
    (row,) = rows(trained(tmp_path, recordings=SAMPLE / "bag", episodes=1, steps=200, seed=9))
    assert float(row["learner_share"]) > 0.5 and row["failed"] == "0"


def test_what_cannot_be_learned_from_is_refused_with_the_cause(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="another set-up: state_names was"):
        episodes_in(SAMPLE, plant="business")
    with pytest.raises(InputError, match="does not exist"):
        episodes_in(tmp_path / "nothing")
    with pytest.raises(InputError, match="is not a bag, a run made with record:=true"):
        episodes_in(tmp_path)
    with pytest.raises(InputError, match="no finished episode"):
        episodes_in(cut_bag(tmp_path / "early", 6000))
    (tmp_path / "text.db3").write_text("not a database")
    with pytest.raises(InputError, match="cannot read the bag"):
        episodes_in(tmp_path / "text.db3")
    monkeypatch.setattr(limits, "MAX_STEPS", 100)
    with pytest.raises(InputError, match="the limit is 100"):
        episodes_in(SAMPLE)
