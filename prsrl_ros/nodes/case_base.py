"""The case-base node: answers queries from a snapshot, and learns from them between episodes."""

import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np

from prsrl_interfaces import msg
from prsrl_interfaces.srv import Query
from prsrl_ros.errors import RunError
from prsrl_ros.learning.experience import Episode, Observation
from prsrl_ros.learning.tracker import Tracker
from prsrl_ros.nodes import convert, topics
from prsrl_ros.nodes.base import LAST_WORDS, RunNode
from prsrl_ros.nodes.catch_up import Replayer
from prsrl_ros.nodes.pace import Pace
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.plants.tally import EpisodeResult
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.runs.journal import Entry
from prsrl_ros.runs.lifecycle import open_run
from prsrl_ros.runs.worker import Saved, Worker
from prsrl_ros.settings import Settings

_RECORD_PATIENCE_SEC = 1.0  # in real time the learner may be down, and no record come


class CaseBaseNode(RunNode):
    def __init__(self, settings: Settings) -> None:
        problem = make_problem(settings)
        folder = RunFolder.of(settings)
        self._resources = ExitStack()
        if folder.settings.exists() and not settings.resume:  # a launcher laid it out
            self._resources.enter_context(folder.locked())
        else:
            self._resources.enter_context(open_run(problem))
        self._worker = Worker(problem, folder.checkpoint)
        self._resources.callback(self._worker.close)

        super().__init__("case_base", settings)
        self._tracker = Tracker(problem.task, self._worker.first.policy)
        self._results: deque[tuple[EpisodeResult, float]] = deque()
        self._records: dict[int, Episode] = {}
        self._within: list[Entry] = []  # told of, and not yet in the checkpoint
        self._job: Future[Saved] | None = None
        self._pace = Pace(self)
        self._statuses = self.advertise(topics.CASE_BASE_STATUS)
        self._events = self.advertise(topics.EVENTS)
        self._announce(self._worker.first)
        self._job_done = self.create_guard_condition(self._on_job_done)
        self.subscribe(topics.EPISODE_RESULT, self._on_result)
        self.create_service(Query, topics.QUERY_SERVICE, Replayer(self._query))

    def chores(self) -> None:
        self._learn()

    def awaited(self) -> str:
        return self._pace.awaited()

    def destroy_node(self) -> None:
        self._resources.close()
        self._statuses.wait_for_all_acked(LAST_WORDS)  # the recorder may have missed the last
        super().destroy_node()

    def _query(self, observations: list[msg.Observation], response: Query.Response) -> None:
        for observation in map(Observation.of, observations):
            suggestion = self._tracker.suggest(observation)
            if self._tracker.events:
                found = [Entry(observation.episode, event) for event in self._tracker.events]
                self._tracker.events.clear()
                self._within += found
                self._tell(found)
            if observation.ending:
                self._records[observation.episode] = self._tracker.record()
                self._learn()
        convert.fill_suggestion(response.suggestion, suggestion)

    def _on_result(self, message: msg.EpisodeResult) -> None:
        if message.episode > self._saved_episode:
            # The checkpoint never gets ahead of the bag, or a resumed run's bag would have a hole.
            self._pace.after_episode(message.episode, partial(self._enqueue, message))

    def _enqueue(self, message: msg.EpisodeResult) -> None:
        self._results.append((convert.result_from(message), time.monotonic()))
        self._learn()

    def _learn(self) -> None:
        """Hand the oldest finished episode to the worker, once its result and record are here."""
        if self._job is not None or not self._results:
            return
        result, since = self._results[0]
        overdue = self.settings.realtime and time.monotonic() - since > _RECORD_PATIENCE_SEC
        if result.episode in self._records or overdue:
            self._results.popleft()
            record = self._records.pop(result.episode, None)
            usable = record is not None and record.valid.any()
            within = [event for episode, event in self._within if episode <= result.episode]
            del self._within[: len(within)]
            self._job = self._worker.learn(result, record if usable else None, within)
            self._job.add_done_callback(lambda _: self._job_done.trigger())

    def _on_job_done(self) -> None:
        if self._job is None or not self._job.done():
            return
        try:
            saved, self._job = self._job.result(), None
        except BrokenExecutor:
            raise RunError("the process that learns was killed") from None
        if saved.changed:
            self._tracker.swap(saved.policy)
            # What an older policy flew says nothing of this one, but a failure is never dropped.
            self._records = {
                episode: replace(record, cases=np.full_like(record.cases, -1))
                for episode, record in self._records.items()
                if record.failed
            }
        self._announce(saved)
        self._learn()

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
                self.get_logger().warning(event.line(episode))
            else:
                self.get_logger().info(event.line(episode))

    def _announce(self, saved: Saved) -> None:
        self._tell(saved.news)
        self._saved_episode = saved.episode
        self._statuses.publish(
            msg.CaseBaseStatus(
                episode=saved.episode, cases=len(saved.policy), carry=convert.doubles(saved.carry)
            )
        )


make = CaseBaseNode
