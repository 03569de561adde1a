"""Four bare rclpy nodes in lockstep: the yardstick for the graph's speed.

The plant publishes an observation, the learner queries a service and publishes a command and a
decision, and a monitor hears two topics each step. None of them does any work.
"""

import sys
import time

import rclpy
from rclpy.node import Node

from prsrl_interfaces.msg import Command, Decision, Observation
from prsrl_interfaces.srv import Query

WARM_UP_STEPS = 200


def plant(node: Node, steps: int) -> None:
    observations = node.create_publisher(Observation, "observation", 10)
    step, started = 0, 0.0

    def observe() -> None:
        observations.publish(Observation(step=step, state=[0.0] * 12, applied=[0.0] * 4))

    def on_command(command: Command) -> None:
        nonlocal step, started
        if command.step != step:
            return
        nudge.cancel()
        step += 1
        if step == WARM_UP_STEPS:
            started = time.perf_counter()
        if step == WARM_UP_STEPS + steps:
            print(steps / (time.perf_counter() - started), flush=True)
            sys.exit()
        observe()

    nudge = node.create_timer(2.0, observe)
    node.create_subscription(Command, "command", on_command, 10)


def learner(node: Node, _: int) -> None:
    commands = node.create_publisher(Command, "command", 10)
    decisions = node.create_publisher(Decision, "decision", 10)
    client = node.create_client(Query, "query")

    def answer(step: int) -> None:
        commands.publish(Command(step=step, action=[0.0] * 4))
        decisions.publish(Decision(step=step))

    def on_observation(observation: Observation) -> None:
        future = client.call_async(Query.Request(observations=[observation]))
        future.add_done_callback(lambda _: answer(observation.step))

    node.create_subscription(Observation, "observation", on_observation, 10)


def case_base(node: Node, _: int) -> None:
    node.create_service(Query, "query", lambda _, response: response)


def monitor(node: Node, _: int) -> None:
    node.create_subscription(Observation, "observation", lambda _: None, 10)
    node.create_subscription(Decision, "decision", lambda _: None, 10)


ROLES = {role.__name__: role for role in (plant, learner, case_base, monitor)}

if __name__ == "__main__":
    rclpy.init()
    bare = Node(sys.argv[1], namespace="bare")
    ROLES[sys.argv[1]](bare, int(sys.argv[2]))
    rclpy.spin(bare)
