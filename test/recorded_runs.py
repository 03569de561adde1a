"""What tests and benchmarks check of a recorded run. Bags are read by rosbags alone."""

import os
import re
import signal
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from graph_harness import ROOT, rows, wait_until

from prsrl_ros.runs.checkpoint import read_checkpoint
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import train

SAMPLE = ROOT / "test" / "runs" / "sample"


def trained(out, **settings):
    """The folder of a run in this process."""
    return train(resolve(settings | {"out": out})).path


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def saved_episode(folder):
    return len(read_checkpoint(Path(folder) / "checkpoint.npz")["log"])


def decoded(bag):
    """Each topic's messages, decoded by the definitions in the bag and by nothing else."""
    from rosbags.highlevel import AnyReader

    topics = defaultdict(list)
    with AnyReader([Path(bag)]) as reader:
        for connection, _, data in reader.messages():
            topics[connection.topic].append(reader.deserialize(data, connection.msgtype))
    return dict(topics)


def assert_bag_matches_log(folder, prefix="/recorded/"):
    """Every step of every logged episode is there once, and its rewards add up to the return."""
    topics, log = decoded(Path(folder) / "bag"), rows(folder)
    assert log
    by_episode = defaultdict(list)
    for name in ("observation", "command", "decision", "episode_result"):
        for message in topics[prefix + name]:
            by_episode[name, message.episode].append(message)
    for row in log:
        episode, steps = int(row["episode"]), int(row["steps"])
        seen = by_episode["observation", episode]
        assert [message.step for message in seen] == list(range(steps + 1)), episode
        for name in ("command", "decision"):
            assert [m.step for m in by_episode[name, episode]] == list(range(steps)), episode
        total = 0.0
        for message in seen:  # in the plant's order, which `sum` does not keep to
            total += message.reward
        (result,) = by_episode["episode_result", episode]
        assert total == result.total_reward == float(row["return"])
    return topics


def kill(run, node=None):
    """SIGKILL to one node of a run or to all its processes, and wait until none is left."""
    family = list(run.family())
    shared = set()
    for pid in family:
        with suppress(OSError):
            shared |= set(re.findall(r"/dev/shm/fast\S+", Path(f"/proc/{pid}/maps").read_text()))
    for pid in [run.node(node)] if node else family:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    run.wait()
    wait_until(lambda: not run.family(), "every process to exit")
    for name in shared:  # killed DDS processes leave their shared memory behind
        for ending in ("", "_el", "_sl"):
            Path(name + ending).unlink(missing_ok=True)
