"""Which nodes a run has, what each is told, and what it means when one exits."""

import json
import os
import signal
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.graph.environment import LAUNCHER_PID, node_environment
from prsrl_ros.graph.live import LIVE_SETTINGS
from prsrl_ros.graph.vacancy import check_vacant
from prsrl_ros.plants.catalog import PLANT_SPEC, make_problem
from prsrl_ros.robot.rules import make_rules
from prsrl_ros.runs.bags.folder import has_steps
from prsrl_ros.runs.episode_log import Row
from prsrl_ros.runs.folder import RunFolder, is_finished
from prsrl_ros.runs.lifecycle import check_failures, claim_run, close_run
from prsrl_ros.settings import Settings
from prsrl_ros.settings.files import parameter_file
from prsrl_ros.settings.resolve import SETTINGS_FILE

RESPAWN_DELAY_SEC = 1.0
GRACE_SEC = 8.0  # for a node to finish a checkpoint or a bag before it is killed
_RESPAWNED = ("teacher", "case_base", "learner", "monitor")


@dataclass(frozen=True)
class NodeProcess:
    name: str
    arguments: list[str]

    @property
    def executable(self) -> str:
        return f"prsrl_{self.name}"


class Exit(Enum):
    FINISHED = auto()
    RESPAWN = auto()


class Graph:
    """A run that is checked and laid out, ready to start."""

    def __init__(self, settings: Settings, say: Callable[[str], object]) -> None:
        settings = _placed(settings)
        self._say = say
        self._settings = settings
        self._folder: RunFolder | None = None
        self._scratch = tempfile.TemporaryDirectory(prefix="prsrl-")
        self.environment = node_environment(settings, os.environ) | {
            LAUNCHER_PID: str(os.getpid()),
            LIVE_SETTINGS: str(Path(self._scratch.name) / "live.json"),
        }
        names = _node_names(settings)
        problem = make_problem(settings)
        if settings.realtime:
            make_rules(problem)
        elif settings.teacher_kind == "topic":
            raise InputError("a teacher that publishes on a topic needs realtime:=true")
        if "teacher" in names:
            problem.make_teacher()
        self.environment[PLANT_SPEC] = json.dumps(vars(problem.spec))
        self._refused = False
        check_vacant(names, settings)

        if "monitor" in names:
            with claim_run(problem) as (self._claim, start):
                self._folder, self._episodes_before = self._claim.folder, len(start.rows)
                parameters = self._folder.settings
        else:
            parameters = Path(self._scratch.name) / SETTINGS_FILE
            parameters.write_text(parameter_file(settings))

        shared = [
            "--ros-args",
            "--params-file",
            str(parameters),
            "-r",
            f"__ns:=/{settings.namespace}",
        ]
        own = dict.fromkeys(names, shared)
        if settings.armed and "bridge" in own:
            own["bridge"] = [*shared, "-p", "armed:=true"]
        if settings.inline and "recorder" in names:  # a process costs 35 MB
            own["recorder"] = ["--with", "monitor", *own.pop("monitor")]
        self.nodes = [NodeProcess(*named) for named in own.items()]

    def on_exit(self, node: NodeProcess, status: int) -> Exit:
        """What to do about a node that exited by itself. Raises if that ends the run."""
        folder = self._folder
        if status == 0 and (folder is None or is_finished(self._settings, folder.rows())):
            return Exit.FINISHED
        if status < 0:
            cause = f"the {node.name} node was killed by {signal.Signals(-status).name}"
        elif status:
            cause = f"the {node.name} node failed with status {status}; its message is above"
        else:
            cause = f"the {node.name} node was stopped before the run was finished"
        if self._settings.realtime and node.name in _RESPAWNED and status != InputError.status:
            self._say(f"{cause}; restarting it")
            return Exit.RESPAWN
        if status == InputError.status and (folder is None or self._is_unflown(folder)):
            self._refused = True
            raise InputError(cause)
        raise RunError(cause)

    def rows(self) -> list[Row]:
        """The episodes so far, if the log is on this machine."""
        return self._folder.rows() if self._folder else []

    def close(self) -> None:
        """Call when every node has exited, for whatever reason."""
        if self._folder is not None and self._refused:
            self._claim.withdraw()
        elif self._folder is not None:
            self._say(close_run(self._settings, self._folder))
            check_failures(self._settings, self._folder)

    def _is_unflown(self, folder: RunFolder) -> bool:
        """Whether nothing would be lost with the folder: no episode, and no recorded step."""
        new = [] if self._settings.resume else folder.bags()
        return len(folder.rows()) == self._episodes_before and not any(map(has_steps, new))


def _placed(settings: Settings) -> Settings:
    """With `inline` decided. A run on several machines keeps the nodes that it names."""
    if settings.inline and not settings.realtime:
        raise InputError("inline needs realtime:=true")
    if settings.inline is None and settings.realtime and settings.deploy and not settings.nodes:
        return settings.changed(inline=True)
    return settings


def _node_names(settings: Settings) -> list[str]:
    names = ["bridge" if settings.plant == "hardware" else "plant"]
    names += ["teacher"] if settings.teacher_kind == "code" else []
    names += ["monitor"] if settings.inline else ["case_base", "learner", "monitor"]
    names += ["recorder"] if settings.record else []
    if not settings.nodes:
        return names
    for name in settings.nodes:
        if name not in names:
            raise InputError(f"this run has no {name} node, only {', '.join(names)}")
    keeper = names[0] if settings.inline else "case_base"
    together = [name for name in names if name in (keeper, "monitor", "recorder")]
    if len({name in settings.nodes for name in together}) > 1:
        raise InputError(f"{', '.join(together)} share the run folder: start them together")
    return [name for name in names if name in settings.nodes]
