"""Learning and checkpointing in a process of their own, so that neither delays a query."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prsrl_ros.errors import RunError
from prsrl_ros.learning.experience import Array, Episode
from prsrl_ros.learning.policy import Policy, warm_up
from prsrl_ros.learning.supervisor.events import Event
from prsrl_ros.plants.catalog import Problem, make_problem
from prsrl_ros.plants.tally import EpisodeResult
from prsrl_ros.runs.checkpoint import Checkpoints
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.runs.journal import Entry
from prsrl_ros.runs.live_page import LivePage
from prsrl_ros.settings import Settings

_BACKGROUND = 15  # niceness in real time


@dataclass(frozen=True)
class Saved:
    """What the checkpoint on the disk now holds."""

    episode: int
    carry: Array
    policy: Policy
    changed: bool  # whether the policy is a new one
    news: tuple[Entry, ...]  # the events that nobody has told of yet


class Worker:
    """Owns the run's checkpoint. It forks, so make it before the process starts any thread.

    In real time a process that has died or failed is replaced, and goes on from the checkpoint.
    """

    def __init__(self, problem: Problem, path: Path) -> None:
        self._settings, self._path = problem.settings, path
        _Job.current = _Job(problem, path)
        self.first = _Job.current.first()
        gc.freeze()  # a collection would write to every page that the two processes share
        self._process: ProcessPoolExecutor | None = self._start("fork")
        self._process.submit(int).result()
        del _Job.current
        self._errands = ThreadPoolExecutor(max_workers=1)

    def learn(
        self,
        result: EpisodeResult,
        make_record: Callable[[], Episode] | None,
        within: Sequence[Event] = (),
    ) -> Future[Saved]:
        """Returns at once: even `make_record` is called in another thread."""
        return self._errands.submit(self._see_through, result, make_record, within)

    def close(self) -> None:
        """Let the update under way reach the disk."""
        self._errands.shutdown()
        self._dismiss()

    def _see_through(
        self,
        result: EpisodeResult,
        make_record: Callable[[], Episode] | None,
        within: Sequence[Event],
    ) -> Saved:
        record = make_record() if make_record else None
        usable = record if record is not None and record.valid.any() else None
        for _ in range(2 if self._settings.realtime else 1):
            with suppress(BrokenExecutor):
                return self._try(result, usable, within)
        raise RunError("the process that learns was killed")

    def _try(self, result: EpisodeResult, record: Episode | None, within: Sequence[Event]) -> Saved:
        """The report is brought up to date afterwards, while the next episode runs."""
        try:
            if self._process is None:
                self._process = self._start("spawn")  # by now there are threads
                self._process.submit(_load, self._settings, self._path).result()
            job = self._process.submit(_learn, result, record, within)
            self._process.submit(_update_page)
            return job.result()
        except Exception:
            self._dismiss()
            raise

    def _start(self, method: str) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(
            max_workers=1,
            mp_context=multiprocessing.get_context(method),
            initializer=_settle_in,
            initargs=(_BACKGROUND if self._settings.realtime else 0,),
        )

    def _dismiss(self) -> None:
        if self._process is not None:
            self._process.shutdown()
            self._process = None


class _Job:
    current: "_Job"

    def __init__(self, problem: Problem, path: Path) -> None:
        self._checkpoints = Checkpoints(problem)
        self._checkpoint = self._checkpoints.load(path)
        self._path = path
        self._task = problem.task
        self.page = LivePage(RunFolder(path.parent))

    def first(self) -> Saved:
        checkpoint = self._checkpoint
        return self._saved(() if checkpoint.episode else checkpoint.journal, changed=True)

    def learn(
        self, result: EpisodeResult, record: Episode | None, within: Sequence[Event]
    ) -> Saved:
        before = self._checkpoint
        if result.episode <= before.episode:  # a process saved it, and died before it could say so
            return self._saved((), changed=True)
        self._checkpoint = self._checkpoints.after(before, result, record, within)
        self._checkpoints.save(self._path, self._checkpoint)
        news = self._checkpoint.journal[len(before.journal) + len(within) :]
        return self._saved(news, changed=self._checkpoint.knowledge is not before.knowledge)

    def _saved(self, news: tuple[Entry, ...], *, changed: bool) -> Saved:
        policy = self._checkpoints.policy(self._checkpoint)
        warm_up(policy, self._task)  # here, off the control path
        return Saved(self._checkpoint.episode, self._checkpoint.carry, policy, changed, news)


def _load(settings: Settings, path: Path) -> None:
    _Job.current = _Job(make_problem(settings), path)


def _learn(result: EpisodeResult, record: Episode | None, within: Sequence[Event]) -> Saved:
    return _Job.current.learn(result, record, within)


def _update_page() -> None:
    _Job.current.page.update()


def _settle_in(niceness: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.nice(niceness)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
