"""The graph as a description for `ros2 launch`."""

import sys
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown, TimerAction
from launch.events.process import ProcessExited
from launch.logging import get_logger
from launch_ros.actions import Node

from prsrl_ros.errors import RunError, unknown
from prsrl_ros.graph.description import GRACE_SEC, RESPAWN_DELAY_SEC, Exit, Graph, NodeProcess
from prsrl_ros.settings import DECLARED
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.share import share_path

_UNSET = "(the plant's default)"


def describe(plant: str) -> LaunchDescription:
    """Every setting as a launch argument, and the nodes of a run on `plant`."""
    arguments = [
        DeclareLaunchArgument(name, default_value=_UNSET, description=declaration.help)
        for name, declaration in DECLARED.items()
        if name != "plant"
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_start, args=[plant])])


def _start(context: LaunchContext, plant: str) -> list[Action]:
    configured = context.launch_configurations
    given = {name: configured[name] for name in DECLARED if configured.get(name, _UNSET) != _UNSET}
    _refuse_misspelt(configured, plant)
    if pushed := configured.get("ros_namespace", "").strip("/"):
        given["namespace"] = f"{pushed}/{given.get('namespace', '').strip('/')}"
    graph = Graph(resolve(given | {"plant": plant}), get_logger("prsrl").info)
    return _Supervisor(graph).start()


def _refuse_misspelt(names: Iterable[str], plant: str) -> None:
    """`ros2 launch` takes any name.

    A file that includes ours shares its own arguments with it, so there only a name that is very
    near one of ours counts as misspelt.
    """
    ours = share_path("launch", f"{plant}.launch.py").resolve()
    if any(word == "prsrl_ros" or Path(word).resolve() == ours for word in sys.argv[1:]):
        typed = {word.partition(":=")[0] for word in sys.argv}
        suspects = [name for name in names if name in typed]
    else:
        suspects = [name for name in names if get_close_matches(name, DECLARED, cutoff=0.85)]
    for name in suspects:
        if name not in DECLARED and name != "ros_namespace":
            raise unknown("setting", name, DECLARED)


class _Supervisor:
    """`ros2 launch` exits 0 whatever its nodes do, unless a handler raises."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._running = 0
        self._error: RunError | None = None

    def start(self) -> list[Action]:
        return [action for node in self._graph.nodes for action in self._spawn(node)]

    def _spawn(self, node: NodeProcess) -> list[Action]:
        self._running += 1
        return [
            Node(
                package="prsrl_ros",
                executable=node.executable,
                arguments=node.arguments,
                env=self._graph.environment,
                output="screen",
                output_format="{line}",
                sigterm_timeout=str(GRACE_SEC),
                on_exit=lambda event, context: self._exited(node, event, context),
            )
        ]

    def _exited(
        self, node: NodeProcess, event: ProcessExited, context: LaunchContext
    ) -> list[Action]:
        self._running -= 1
        actions: list[Action] = []
        if not context.is_shutdown:
            try:
                if self._graph.on_exit(node, event.returncode) is Exit.RESPAWN:
                    respawn = OpaqueFunction(function=lambda _: self._spawn(node))
                    return [TimerAction(period=RESPAWN_DELAY_SEC, actions=[respawn])]
                if self._running:
                    actions.append(TimerAction(period=GRACE_SEC, actions=[Shutdown()]))
            except RunError as error:
                self._error = self._error or error
                actions.append(Shutdown(reason=str(error)))
        if self._running:
            return actions
        self._graph.close()
        if self._error:
            raise self._error
        return [Shutdown(reason="the run is over")]
