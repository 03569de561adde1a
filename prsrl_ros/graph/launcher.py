"""`prsrl launch`: starts the graph's processes where there is no `ros2 launch`."""

import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from prsrl_ros.errors import InputError
from prsrl_ros.graph.description import GRACE_SEC, RESPAWN_DELAY_SEC, Exit, Graph, NodeProcess
from prsrl_ros.runs.episode_log import Row
from prsrl_ros.settings import Settings

_POLL_SEC = 0.05


def launch(settings: Settings, say: Callable[[str], object]) -> list[Row]:
    """Run the graph to its end, and give its episodes. Whatever happens, no process is left."""
    graph = Graph(settings, say)
    running: dict[str, subprocess.Popen[bytes]] = {}
    try:
        _supervise(graph, running)
    finally:
        with _undisturbed():
            _stop(list(running.values()))
            graph.close()
    return graph.rows()


@contextmanager
def _undisturbed() -> Iterator[None]:
    """A second Ctrl-C must not leave processes behind, or cut a save short."""
    handlers = {n: signal.signal(n, signal.SIG_IGN) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _supervise(graph: Graph, running: dict[str, subprocess.Popen[bytes]]) -> None:
    due = {node.name: 0.0 for node in graph.nodes}
    give_up = float("inf")
    while (due or running) and time.monotonic() < give_up:
        for node in graph.nodes:
            if node.name in due and time.monotonic() >= due[node.name]:
                running[node.name] = _start(graph, node)
                del due[node.name]
            status = running[node.name].poll() if node.name in running else None
            if status is None:
                continue
            del running[node.name]
            if graph.on_exit(node, status) is Exit.RESPAWN:
                due[node.name] = time.monotonic() + RESPAWN_DELAY_SEC
            else:
                due.clear()
                give_up = min(give_up, time.monotonic() + GRACE_SEC)
        time.sleep(_POLL_SEC)


def _start(graph: Graph, node: NodeProcess) -> subprocess.Popen[bytes]:
    """pip and colcon both put the nodes' executables beside this program's."""
    beside = f"{Path(sys.argv[0]).resolve().parent}:{Path(sys.executable).parent}"
    executable = shutil.which(node.executable, path=beside) or shutil.which(node.executable)
    if executable is None:
        raise InputError(f"cannot find {node.executable}: install the package")
    # A session of its own keeps Ctrl-C from a node that is too young to handle it.
    return subprocess.Popen(
        [executable, *node.arguments],
        env=graph.environment,
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    )


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
        process.send_signal(signal.SIGCONT)
    deadline = time.monotonic() + GRACE_SEC
    for process in processes:
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
