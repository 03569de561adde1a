"""Starts real processes: each on the local host, in its own domain, for a limited time."""

import csv
import importlib.util
import io
import itertools
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from prsrl_ros.share import share_path

ROOT = Path(__file__).resolve().parent.parent
LIMIT_SEC = 180
DOMAINS = range(100, 230)
# No domain is used again soon: what a killed process leaves in shared memory can stall the next.
_TURNS = itertools.islice(itertools.cycle(DOMAINS), random.randrange(len(DOMAINS)), None)


def executable(name):
    """pip puts scripts beside Python, and colcon in the package's lib folder."""
    places = [Path(sys.executable).parent, share_path().parents[1] / "lib" / "prsrl_ros"]
    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    places += [Path(prefix, "lib", "prsrl_ros") for prefix in prefixes]
    return shutil.which(name, path=os.pathsep.join(map(str, places))) or name


def require_launch():
    """Skip the calling module without ROS 2's launch packages, unless they are required."""
    if not importlib.util.find_spec("launch_ros"):
        import pytest

        reason = "launch_ros is not installed: it comes with ROS 2, and is not among the wheels"
        assert not os.environ.get("PRSRL_REQUIRE_LAUNCH"), reason
        pytest.skip(reason, allow_module_level=True)


def words(**settings):
    return [f"{name}:={value}" for name, value in settings.items()]


def wait_until(condition, what, timeout=60):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return value


def rows(folder):
    log = Path(folder) / "episodes.csv"
    return list(csv.DictReader(log.read_text().splitlines())) if log.exists() else []


def reserve_domain():
    """A domain that nothing on this machine uses, and a socket that reserves it until closed."""
    tables = "".join(table.read_text() for table in Path("/proc/net").glob("udp*"))
    ports = re.findall(r"^ *\d+: \w+:(\w+)", tables, re.MULTILINE)
    in_use = {(int(port, 16) - 7400) // 250 for port in ports}  # as RTPS gives out its ports
    for domain in itertools.islice(_TURNS, len(DOMAINS)):
        lock = socket.socket(socket.AF_UNIX)
        if domain not in in_use:
            with suppress(OSError):
                lock.bind(f"\0prsrl test domain {domain}")
                return domain, lock
        lock.close()
    raise AssertionError("every ROS domain is in use")


def _processes():
    """The pid and the parent of every live process.

    A killed process shows as a zombie once its first thread has ended, but it keeps its files and
    their locks until the last one has.
    """
    for entry in os.scandir("/proc"):
        if entry.name.isdigit() and (stat := _about(entry.name, "stat")):
            state, parent, *more = stat.rpartition(")")[2].split()
            if state != "Z" or int(more[15]) > 1:  # the number of threads
                yield int(entry.name), int(parent)


def _about(pid, name):
    """A file in /proc, which is empty once the process is gone. Tests poll, so it is quick."""
    with suppress(OSError), io.FileIO(f"/proc/{pid}/{name}") as file:
        return os.fsdecode(file.readall())
    return ""


class Process:
    """A command under `timeout`, with its output in a file."""

    def __init__(self, command, environment, log, limit_sec):
        self._log = log
        self._known = set()
        with log.open("wb") as stream:
            self._wrapper = subprocess.Popen(
                ["timeout", "--foreground", "-k", "10", str(limit_sec), *map(str, command)],
                env=environment,
                cwd=log.parent,
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    @property
    def output(self):
        return self._log.read_text()

    @property
    def pid(self):
        def child():
            return next((p for p, parent in _processes() if parent == self._wrapper.pid), None)

        return wait_until(child, "the command to start")

    def family(self):
        """The live processes that this command started, also those that it has orphaned."""
        everyone = list(_processes())
        parents = {self._wrapper.pid, *self._known}
        while parents := {pid for pid, parent in everyone if parent in parents} - self._known:
            self._known |= parents
        return {
            pid: _about(pid, "cmdline").split("\0") for pid, _ in everyone if pid in self._known
        }

    def node(self, name):
        """The pid of a node, once it is there."""

        def find():
            family = self.family().items()
            return next(
                (p for p, c in family if any(w.endswith(f"/prsrl_{name}") for w in c)), None
            )

        return wait_until(find, f"the {name} node")

    def signal(self, number):
        self.family()
        os.kill(self.pid, number)

    def ctrl_c(self):
        """As a terminal does: to the whole foreground group."""
        for pid in self.family():
            with suppress(ProcessLookupError):
                if os.getpgid(pid) == self._wrapper.pid:
                    os.kill(pid, signal.SIGINT)

    def wait_for(self, text, timeout=60):
        def there():
            over = self._wrapper.poll() is not None
            assert text in self.output or not over, f"exited without '{text}':\n{self.output}"
            return text in self.output

        wait_until(there, f"'{text}' in the output", timeout)

    def wait(self):
        """The exit status."""
        while self._wrapper.poll() is None:
            self.family()
            with suppress(subprocess.TimeoutExpired):
                self._wrapper.wait(0.5)
        return self._wrapper.returncode

    def succeeds(self):
        assert self.wait() == 0, self.output
        self.assert_clean_exit()
        return self

    def assert_clean_exit(self):
        wait_until(lambda: not self.family(), "every process to exit", timeout=20)
        assert "Traceback" not in self.output, self.output

    def kill(self):
        """End what is left, politely first: a killed DDS process leaves shared memory behind."""
        for number in (signal.SIGCONT, signal.SIGTERM, signal.SIGKILL):
            for pid in self.family():
                with suppress(ProcessLookupError):
                    os.kill(pid, number)
            if number == signal.SIGTERM:
                with suppress(AssertionError):
                    wait_until(lambda: not self.family(), "processes to exit", timeout=5)
        self._wrapper.wait()


class Lab:
    """One ROS domain and a scratch folder. Leaving it ends every process that it started."""

    def __init__(self, folder, limit_sec=LIMIT_SEC, show=True):
        self._limit_sec = limit_sec
        self._show = show  # the processes' output, at the end
        self.folder = Path(folder)
        self.domain, self._reservation = reserve_domain()
        self.environment = os.environ | {
            "ROS_DOMAIN_ID": str(self.domain),
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            "ROS_LOG_DIR": str(self.folder / "ros_log"),
            "PYTHONUNBUFFERED": "1",
        }
        self.environment.pop("ROS_STATIC_PEERS", None)
        self._started = []

    def start(self, *command, **environment):
        log = self.folder / f"process-{len(self._started)}.log"
        self._started.append(Process(command, self.environment | environment, log, self._limit_sec))
        return self._started[-1]

    def prsrl(self, *arguments, **settings):
        return self.start(executable("prsrl"), *arguments, *words(**settings))

    def launch(self, plant="helicopter", **settings):
        return self.prsrl("launch", plant, **settings)

    def script(self, path, *arguments, **parameters):
        flags = [word for pair in words(**parameters) for word in ("-p", pair)]
        return self.start(
            sys.executable, path, *arguments, *(["--ros-args", *flags] if flags else [])
        )

    def node(self, name, *arguments, **parameters):
        flags = [word for pair in words(**parameters) for word in ("-p", pair)]
        return self.start(executable(f"prsrl_{name}"), "--ros-args", *arguments, *flags)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            if self._show:
                print(process.output[-6000:])
        self._reservation.close()
