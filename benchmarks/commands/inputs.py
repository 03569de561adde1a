"""Writes the inputs of one size into the working directory.

To fly them all would take many minutes, so real flights are repeated, with noise on their states.
The robot's topics follow sines.
"""

import json
import math
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PointStamped, Wrench
from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message
from std_msgs.msg import String

from prsrl_interfaces import msg
from prsrl_ros.learning.experience import Array, Ending, Episode, Source
from prsrl_ros.nodes.convert import doubles
from prsrl_ros.nodes.definitions import definition, type_name
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.runs.bags import folder, layout
from prsrl_ros.runs.bags.layout import Channel, Message
from prsrl_ros.runs.checkpoint import Checkpoints
from prsrl_ros.runs.identity import header
from prsrl_ros.settings.files import parameter_file
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import episodes, in_process, train

ROBOT = Path(__file__).resolve().parents[2] / "examples" / "robot" / "robot.yaml"
STEPS = 1000  # of a recorded episode
RNG = np.random.default_rng(0)


class Size(NamedTuple):
    cases: int
    bag_steps: int
    table_rows: int
    refused_rows: int


SIZES = {
    "small": Size(5000, 1000, 1000, 1000),
    "large": Size(500_000, 100_000, 480_000, 2_800_000),
}


def shaken(states: Array) -> Array:
    return states + 0.1 * states.std(axis=0) * RNG.normal(size=states.shape)


def write_run(size: int) -> None:
    """Of the paper's method, with a full case base, and settings that go on adding to it."""
    asking = {"gate": "sigmoid,uniform", "ask_share": 0.1, "tolerance": 100}
    paper = {"plant": "helicopter", "method": "prsrl", "steps": 6000, "eta": size}
    settings = resolve(paper | asking | {"episodes": 1, "out": "run"})
    path, checkpoints = train(settings).checkpoint, Checkpoints(in_process(settings))
    saved = checkpoints.load(path)
    policy = saved.knowledge.policy
    flown, rows = policy.cases, np.arange(size) % len(policy)
    cases = flown.extended(
        shaken(flown.states[rows]), flown.actions[rows], flown.values[rows], capacity=size
    )
    knowledge = replace(saved.knowledge, policy=replace(policy, cases=cases))
    checkpoints.save(path, replace(saved, knowledge=knowledge))


def write_tables(problem: Problem, flight: Episode, size: Size) -> None:
    """The small one that is refused has a word in its last row, and the large one too many rows."""
    names = ["episode", "time", *problem.spec.state_names, *problem.spec.action_names, "reward"]
    actions = problem.task.actions.from_unit(flight.actions)
    rows = np.c_[0.1 * np.arange(STEPS), flight.states[:-1], actions, flight.rewards]
    lines = [",".join(f"{number:.7g}" for number in row) + "\n" for row in rows]
    with Path("table.csv").open("w") as table:
        table.write(",".join(names) + "\n")
        for episode in range(size.table_rows // STEPS):
            table.writelines(f"{episode},{line}" for line in lines)
    zeros = ",".join("0" * (len(names) - 2)) + "\n"
    Path("refused.csv").write_text(f"{','.join(names[2:])}\n{zeros * size.refused_rows}x{zeros}")


@cache
def channel(topic: str, kind: Any) -> Channel:
    return Channel(topic, type_name(kind), definition(type_name(kind)))


def recorded(topic: str, time_ns: int, message: Any) -> Message:
    return Message(channel(topic, type(message)), time_ns, serialize_message(message))


def our_messages(problem: Problem, flight: Episode, steps: int) -> Iterator[Message]:
    """As the recorder hears a run in lockstep, which the teacher drives."""
    prefix, time_ns = layout.prefix(""), 17 * 10**17
    description = header(problem) | {"settings": parameter_file(problem.settings)}
    yield recorded(prefix + layout.DESCRIPTION, time_ns, String(data=json.dumps(description)))
    actions = [doubles(action) for action in problem.task.actions.from_unit(flight.actions)]
    seen = msg.Observation(applied_by=int(Source.TEACHER), dt=0.1, valid=True)
    command, decision = (kind(source=int(Source.TEACHER)) for kind in (msg.Command, msg.Decision))
    for episode in range(1, steps // STEPS + 1):
        seen.episode = command.episode = decision.episode = episode
        for step, state in enumerate(shaken(flight.states)):
            time_ns += 10**6
            seen.step = command.step = decision.step = step
            seen.state, seen.ending = doubles(state), int(Ending.TIME_LIMIT) * (step == STEPS)
            seen.applied = actions[step - 1] if step else []
            seen.reward = flight.rewards.item(step - 1) if step else 0.0
            yield recorded(prefix + "observation", time_ns, seen)
            if step < STEPS:
                command.action = command.advice = actions[step]
                yield recorded(prefix + "command", time_ns, command)
                yield recorded(prefix + "decision", time_ns, decision)
        result = msg.EpisodeResult(
            episode=episode, steps=STEPS, total_reward=flight.total_reward, teacher_share=1.0
        )
        yield recorded(prefix + "episode_result", time_ns, result)


def robot_messages(steps: int) -> Iterator[Message]:
    """The four topics of the example robot, at its 20 Hz."""
    odom, goal, depth, thrust = Odometry(), Odometry(), PointStamped(), Wrench()
    odom.pose.pose.orientation.w = goal.pose.pose.orientation.w = 1.0
    for step, (ahead, above) in enumerate(RNG.normal(0, 0.01, (steps, 2)).tolist()):
        time_ns = 17 * 10**17 + step * 5 * 10**7
        stamp = Time(sec=time_ns // 10**9, nanosec=time_ns % 10**9)
        odom.header.stamp = goal.header.stamp = depth.header.stamp = stamp
        place, speed = math.sin(step / 100), math.cos(step / 100) / 5
        goal.pose.pose.position.x, goal.twist.twist.linear.x = place, speed
        odom.pose.pose.position.x, odom.twist.twist.linear.x = place + ahead, speed + above
        depth.point.z = above
        thrust.force.x, thrust.force.z = 3 - 200 * ahead, 8 - 200 * above
        topics = {"/goal": goal, "/odom": odom, "/depth": depth, "/thrust/pid": thrust}
        for order, (topic, message) in enumerate(topics.items()):
            yield recorded(topic, time_ns + order * 10**6, message)


def main(size: Size) -> None:
    write_run(size.cases)
    problem = in_process(resolve({"plant": "helicopter", "method": "teacher", "steps": STEPS}))
    flight, _ = next(episodes(problem)).flight
    write_tables(problem, flight, size)
    folder.rewrite(Path("ours.mcap"), our_messages(problem, flight, size.bag_steps))
    folder.rewrite(Path("robot.mcap"), robot_messages(size.bag_steps))
    shutil.copy(ROBOT, "robot.yaml")


if __name__ == "__main__":
    main(SIZES[sys.argv[1]])
