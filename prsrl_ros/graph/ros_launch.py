"""The graph as a description for `ros2 launch`."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    GroupAction,
    OpaqueFunction,
    TimerAction,
)
from launch.events.process import ProcessExited, ShutdownProcess
from launch.logging import get_logger
from launch_ros.actions import Node

from prsrl_ros.errors import InputError, RunError, unknown
from prsrl_ros.graph.description import GRACE_SEC, RESPAWN_DELAY_SEC, Exit, Graph, NodeProcess
from prsrl_ros.settings import DECLARED
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.share import share_path

_UNSET = "(the plant's default)"
_TELLING = [name for name in DECLARED if name != "robot"]  # robots and robot1 are no typos
# Python answers Ctrl-C with a traceback until a node has set its own handler.
_DEAF_AT_FIRST = """sh -c 'trap "" INT; exec "$0" "$@"'"""


class _ShownArgument(DeclareLaunchArgument):
    """For `--show-args` alone. A default would stay set in a file that includes ours."""

    def execute(self, context: LaunchContext) -> None:
        pass


def describe(plant: str) -> LaunchDescription:
    """Every setting as a launch argument, and the nodes of a run on `plant`."""
    arguments = [
        _ShownArgument(name, default_value=_UNSET, description=declaration.help)
        for name, declaration in DECLARED.items()
        if name != "plant"
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_start, args=[plant])])


def _start(context: LaunchContext, plant: str) -> list[Action]:
    configured = context.launch_configurations
    included = _is_included(plant)
    _refuse_misspelt(configured, included)
    given = _given(configured, plant, included)
    settings = resolve(given | {"plant": plant})
    graph = Graph(settings, get_logger("prsrl").info)
    placement = {"namespace": f"/{settings.namespace}", "remappings": configured.get("ros_remaps")}
    return _Supervisor(graph, placement, may_raise=plant != "hardware" or not included).start()


def _given(configured: Mapping[str, Any], plant: str, included: bool) -> dict[str, Any]:
    """The settings among a launch's configurations, which an including file shares with ours."""
    given = {name: configured[name] for name in DECLARED if name in configured}
    if included:
        shared = configured.get("global_params", ())
        set_for_all: dict[str, Any] = dict(each for each in shared if isinstance(each, tuple))
        simulated = given.pop("use_sim_time", set_for_all.get("use_sim_time"))
        if plant == "hardware" and simulated is not None:
            given["use_sim_time"] = simulated
        if not given.get("robot", "{").lstrip().startswith("{"):  # a robot's name or model
            del given["robot"]
    own = given.pop("namespace", "").strip("/")
    pushed = configured.get("ros_namespace", "").strip("/")
    # Nav2's files push the very namespace that they also pass on as an argument.
    namespace = pushed if f"/{pushed}".endswith(f"/{own}") else f"{pushed}/{own}".strip("/")
    return given | ({"namespace": namespace} if namespace else {})


def _is_included(plant: str) -> bool:
    ours = share_path("launch", f"{plant}.launch.py").resolve()
    return not any(word == "prsrl_ros" or Path(word).resolve() == ours for word in sys.argv[1:])


def _refuse_misspelt(names: Iterable[str], included: bool) -> None:
    """`ros2 launch` takes any name.

    A file that includes ours shares its own arguments with it, so there only a name that is very
    near one of ours counts as misspelt.
    """
    if included:
        suspects = [name for name in names if get_close_matches(name, _TELLING, cutoff=0.85)]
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

    def __init__(self, graph: Graph, placement: Mapping[str, Any], *, may_raise: bool) -> None:
        self._graph = graph
        self._placement = placement  # kept, as a restart comes after the including group has ended
        self._may_raise = may_raise
        self._running: dict[str, Node] = {}
        self._timers: list[TimerAction] = []
        self._stopping = False
        self._error: InputError | RunError | None = None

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
            **self._placement,
        )
        # Parameters that a parent sets for all of its nodes are not our settings.
        alone: dict[str, object] = {"global_params": [], "ros_remaps": []}
        unset = OpaqueFunction(function=lambda context: context.launch_configurations.update(alone))
        return [GroupAction([unset, self._running[node.name]])]

    def _exited(
        self, node: NodeProcess, event: ProcessExited, context: LaunchContext
    ) -> list[Action]:
        del self._running[node.name]
        actions: list[Action] = []
        if context.is_shutdown:
            self._terminate()
        elif not self._stopping:
            try:
                if self._graph.on_exit(node, event.returncode) is Exit.RESPAWN:
                    return self._later(RESPAWN_DELAY_SEC, lambda: self._spawn(node))
                actions = self._later(GRACE_SEC, self._stop)
            except (InputError, RunError) as error:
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

    def _terminate(self) -> None:
        """At a shutdown, launch may never signal a node that it was starting just then."""
        for action in self._running.values():
            if pid := (action.process_details or {}).get("pid"):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGTERM)

    def _close(self) -> None:
        try:
            self._graph.close()
        except RunError as error:
            self._error = self._error or error
        if self._error and self._may_raise:
            raise self._error
        if self._error:
            get_logger("prsrl").error(str(self._error))
