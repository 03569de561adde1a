"""The case base's work, in whichever node does it: suggest, keep a record, have it learned."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from prsrl_interfaces import msg
from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Ending, Episode, Observation
from prsrl_ros.learning.policy import Suggestion
from prsrl_ros.learning.tracker import Tracker
from prsrl_ros.nodes import convert, topics
from prsrl_ros.nodes.base import LAST_WORDS, RunNode
from prsrl_ros.nodes.pace import Pace
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.plants.tally import EpisodeResult
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.runs.journal import Entry
from prsrl_ros.runs.worker import Saved, Worker

_RECORD_PATIENCE_SEC = 1.0  # in real time the learner may be down, and no record come


@contextmanager
def open_worker(problem: Problem) -> Iterator[Worker]:
    """Hold the run's folder, with a worker on its checkpoint. Do so before making the node."""
    settings = problem.settings
    folder = RunFolder.of(settings)
    with ExitStack() as resources:
        if folder.settings.exists() and not settings.resume:  # a launcher laid it out
            resources.enter_context(folder.locked())
        else:
            from prsrl_ros.runs.lifecycle import open_run

            resources.enter_context(open_run(problem))
        yield resources.enter_context(closing(Worker(problem, folder.checkpoint)))


@dataclass(frozen=True)
class _Flight:
    """A finished episode. Making its record takes milliseconds, so that is left to the worker."""

    tracker: Tracker  # as it stood at the last observation
    failed: bool
    outdated: bool = False  # the policy has changed since

    def record(self) -> Episode:
        record = self.tracker.record()
        return replace(record, cases=np.full_like(record.cases, -1)) if self.outdated else record


class Cases:
    """Answers from a snapshot of the policy, until the worker has a new one."""

    def __init__(self, node: RunNode, problem: Problem, worker: Worker) -> None:
        self.pace = Pace(node)
        self._logger = node.get_logger()
        self._realtime = problem.settings.realtime
        self._worker = worker
        self._tracker = Tracker(problem.task, worker.first.policy)
        self._results: deque[tuple[EpisodeResult, float]] = deque()
        self._flights: dict[int, _Flight] = {}
        self._within: list[Entry] = []  # told of, and not yet in the checkpoint
        self._job: Future[Saved] | None = None
        self._statuses = node.advertise(topics.CASE_BASE_STATUS)
        self._events = node.advertise(topics.EVENTS)
        self._announce(worker.first)
        self._job_done = node.create_guard_condition(self._on_job_done)
        node.subscribe(topics.EPISODE_RESULT, self._on_result)

    def suggest(self, observation: Observation) -> Suggestion:
        """Give it every observation, in order."""
        suggestion = self._tracker.suggest(observation)
        if self._tracker.events:
            found = [Entry(observation.episode, event) for event in self._tracker.events]
            self._tracker.events.clear()
            self._within += found
            self._tell(found)
        if observation.ending:
            failed = observation.ending is Ending.FAILURE
            self._flights[observation.episode] = _Flight(copy(self._tracker), failed)
            self.poll()
        return suggestion

    def poll(self) -> None:
        """Hand the oldest finished episode to the worker, once its result and record are here."""
        if self._job is not None or not self._results:
            return
        result, since = self._results[0]
        overdue = self._realtime and time.monotonic() - since > _RECORD_PATIENCE_SEC
        if result.episode in self._flights or overdue:
            self._results.popleft()
            flight = self._flights.pop(result.episode, None)
            within = [event for episode, event in self._within if episode <= result.episode]
            del self._within[: len(within)]
            self._job = self._worker.learn(result, flight.record if flight else None, within)
            self._job.add_done_callback(lambda _: self._job_done.trigger())

    def close(self) -> None:
        self._worker.close()
        self._statuses.wait_for_all_acked(LAST_WORDS)  # the recorder may have missed the last

    def _on_result(self, message: msg.EpisodeResult) -> None:
        if message.episode > self._saved_episode:
            # The checkpoint never gets ahead of the bag, or a resumed run's bag would have a hole.
            self.pace.after_episode(message.episode, partial(self._enqueue, message))

    def _enqueue(self, message: msg.EpisodeResult) -> None:
        self._results.append((convert.result_from(message), time.monotonic()))
        self.poll()

    def _on_job_done(self) -> None:
        if self._job is None or not self._job.done():
            return
        job, self._job = self._job, None
        error = job.exception()
        if error and self._realtime and not isinstance(error, InputError):
            self._logger.error(f"an episode was not saved, and the policy stays as it is: {error}")
        else:
            self._adopt(job.result())
        self.poll()

    def _adopt(self, saved: Saved) -> None:
        if saved.changed:
            self._tracker.swap(saved.policy)
            # What an older policy flew says nothing of this one, but a failure is never dropped.
            self._flights = {
                episode: replace(flight, outdated=True)
                for episode, flight in self._flights.items()
                if flight.failed
            }
        self._announce(saved)

    def _tell(self, entries: Iterable[Entry]) -> None:
        for episode, event in entries:
            self._events.publish(
                msg.Event(
                    episode=episode,
                    step=-1 if event.step is None else event.step,
                    kind=event.kind,
                    reason=event.reason,
                    warning=event.is_warning,
                )
            )
            if event.is_warning:
                self._logger.warning(event.line(episode))
            else:
                self._logger.info(event.line(episode))

    def _announce(self, saved: Saved) -> None:
        self._tell(saved.news)
        self._saved_episode = saved.episode
        self._statuses.publish(
            msg.CaseBaseStatus(
                episode=saved.episode, cases=len(saved.policy), carry=convert.doubles(saved.carry)
            )
        )
