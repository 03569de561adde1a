"""The graph as a description for `ros2 launch`."""

import sys
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, EmitEvent, OpaqueFunction, TimerAction
from launch.events.process import ProcessExited, ShutdownProcess
from launch.logging import get_logger
from launch_ros.actions import Node

from prsrl_ros.errors import RunError, unknown
from prsrl_ros.graph.description import GRACE_SEC, RESPAWN_DELAY_SEC, Exit, Graph, NodeProcess
from prsrl_ros.settings import DECLARED
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.share import share_path

_UNSET = "(the plant's default)"
# Python answers Ctrl-C with a traceback until a node has set its own handler.
_DEAF_AT_FIRST = """sh -c 'trap "" INT; exec "$0" "$@"'"""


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
    included = _is_included(plant)
    _refuse_misspelt(configured, included)
    if pushed := configured.get("ros_namespace", "").strip("/"):
        given["namespace"] = f"{pushed}/{given.get('namespace', '').strip('/')}"
    graph = Graph(resolve(given | {"plant": plant}), get_logger("prsrl").info)
    return _Supervisor(graph, may_raise=plant != "hardware" or not included).start()


def _is_included(plant: str) -> bool:
    ours = share_path("launch", f"{plant}.launch.py").resolve()
    return not any(word == "prsrl_ros" or Path(word).resolve() == ours for word in sys.argv[1:])


def _refuse_misspelt(names: Iterable[str], included: bool) -> None:
    """`ros2 launch` takes any name.

    A file that includes ours shares its own arguments with it, so there only a name that is very
    near one of ours counts as misspelt.
    """
    if included:
        suspects = [name for name in names if get_close_matches(name, DECLARED, cutoff=0.85)]
    else:
        typed = {word.partition(":=")[0] for word in sys.argv}
        suspects = [name for name in names if name in typed]
    for name in suspects:
        if name not in DECLARED and name != "ros_namespace":
            raise unknown("setting", name, DECLARED)


class _Supervisor:
    """Stops only our own nodes: a file that includes ours may also run the robot's controller.

    `ros2 launch` exits 0 whatever its nodes do, unless a handler raises, which stops everything.
    """

    def __init__(self, graph: Graph, *, may_raise: bool) -> None:
        self._graph = graph
        self._may_raise = may_raise
        self._running: dict[str, Node] = {}
        self._timers: list[TimerAction] = []
        self._stopping = False
        self._error: RunError | None = None

    def start(self) -> list[Action]:
        return [action for node in self._graph.nodes for action in self._spawn(node)]

    def _spawn(self, node: NodeProcess) -> list[Action]:
        if self._stopping:
            return []
        self._running[node.name] = Node(
            package="prsrl_ros",
            executable=node.executable,
            exec_name=node.executable,
            arguments=node.arguments,
            prefix=_DEAF_AT_FIRST,
            env=self._graph.environment,
            output="screen",
            output_format="{line}",
            sigterm_timeout=str(GRACE_SEC),
            on_exit=lambda event, context: self._exited(node, event, context),
        )
        return [self._running[node.name]]

    def _exited(
        self, node: NodeProcess, event: ProcessExited, context: LaunchContext
    ) -> list[Action]:
        del self._running[node.name]
        actions: list[Action] = []
        if not (context.is_shutdown or self._stopping):
            try:
                if self._graph.on_exit(node, event.returncode) is Exit.RESPAWN:
                    return self._later(RESPAWN_DELAY_SEC, lambda: self._spawn(node))
                actions = self._later(GRACE_SEC, self._stop)
            except RunError as error:
                self._error = error
                actions = self._stop()
        if self._running:
            return actions
        self._stopping = True
        for timer in self._timers:
            timer.cancel()
        self._close()
        return []

    def _later(self, delay_sec: float, act: Callable[[], list[Action]]) -> list[Action]:
        action = OpaqueFunction(function=lambda _: act())
        self._timers.append(TimerAction(period=delay_sec, actions=[action]))
        return [self._timers[-1]]

    def _stop(self) -> list[Action]:
        self._stopping = True
        ours = list(self._running.values())
        return [EmitEvent(event=ShutdownProcess(process_matcher=lambda action: action in ours))]

    def _close(self) -> None:
        try:
            self._graph.close()
        except RunError as error:
            self._error = self._error or error
        if self._error and self._may_raise:
            raise self._error
        if self._error:
            get_logger("prsrl").error(str(self._error))
