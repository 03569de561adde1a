"""The monitor node: counts failures from the plant's reports, logs episodes, and ends the run."""

import time
from collections import deque

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from std_srvs.srv import SetBool, Trigger

from prsrl_interfaces import msg
from prsrl_ros.errors import RunError
from prsrl_ros.learning.supervisor import events
from prsrl_ros.nodes import convert, topics
from prsrl_ros.nodes.base import RunNode
from prsrl_ros.runs.episode_log import Row, append_row, count_failures
from prsrl_ros.runs.folder import RunFolder, is_finished
from prsrl_ros.runs.summary import progress_line
from prsrl_ros.settings import Settings

_PROGRESS_SEC = 5.0
_DIAGNOSTICS_SEC = 1.0
_SILENCE_SEC = 3.0
_CASES_PATIENCE_SEC = 5.0  # in real time the log goes on while the case base is down
_PASSING = (events.WITHDRAWN, events.FAILURE)  # these warn until an episode has gone by without


class MonitorNode(RunNode):
    """It hears of whole episodes and a few reports a second, never of single steps."""

    patience = 2.0

    def __init__(self, settings: Settings) -> None:
        self._folder = RunFolder.of(settings)
        super().__init__("monitor", settings)
        self._rows: list[Row] | None = None  # until the run starts
        self._results: deque[tuple[msg.EpisodeResult, float]] = deque()
        self._saved: msg.CaseBaseStatus | None = None
        self._current = msg.EpisodeResult()
        self._event = msg.Event()  # the latest
        self._warnings: dict[str, msg.Event] = {}  # the latest of each kind, since the last proof
        self._heard_at = self._printed_at = time.monotonic()
        self._statuses = self.advertise(topics.RUN_STATUS)
        self._diagnostics = self.advertise(topics.DIAGNOSTICS)
        self.subscribe(topics.EPISODE_RESULT, self._on_result)
        self.subscribe(topics.PROGRESS, self._on_progress)
        self.subscribe(topics.CASE_BASE_STATUS, self._on_saved)
        self.subscribe(topics.EVENTS, self._on_event)
        self._arming = self.create_client(SetBool, "arm") if settings.realtime else None
        self.create_service(Trigger, "save", self._save)
        self.create_timer(_DIAGNOSTICS_SEC, self._diagnose, clock=self.steady_clock)

    def chores(self) -> None:
        self._advance()

    def on_launcher_suspended(self) -> None:
        """The bridge may have a launcher of its own, on the robot. Nothing waits for the reply."""
        if self._arming:
            self._arming.remove_pending_request(self._arming.call_async(SetBool.Request()))

    def awaited(self) -> str:
        if self._rows is None:
            return self._missing_at_start()
        if self._results:
            return f"the case base to learn from episode {self._results[0][0].episode}"
        if time.monotonic() - self._heard_at > _SILENCE_SEC:
            return "the plant to report"
        return ""

    def _missing_at_start(self) -> str:
        if self._saved is None:
            return "the case base to start"
        listeners = self.get_subscriptions_info_by_topic(
            self.resolve_topic_name(topics.OBSERVATION.name)
        )
        present = {listener.node_name for listener in listeners}
        needed = ["learner"] * (not self.settings.inline) + ["recorder"] * self.settings.record
        return next((f"the {name} to start" for name in needed if name not in present), "")

    def _on_saved(self, status: msg.CaseBaseStatus) -> None:
        self._saved = status
        self._advance()

    def _on_event(self, event: msg.Event) -> None:
        self._event = event
        if event.warning:
            self._warnings[event.kind] = event
        elif event.kind == events.PROVED:
            self._warnings.clear()

    def _on_result(self, result: msg.EpisodeResult) -> None:
        self._current, self._heard_at = result, time.monotonic()
        self._results.append((result, self._heard_at))
        self._advance()

    def _on_progress(self, result: msg.EpisodeResult) -> None:
        moved = (result.episode, result.steps) > (self._current.episode, self._current.steps)
        self._heard_at = time.monotonic()
        if moved and self._rows is not None:
            self._current = result
            if self._heard_at - self._printed_at > _PROGRESS_SEC:
                self._show(self._row(result), result.note)

    def _advance(self) -> None:
        """Start the run, and log each episode once the case base has learned from it."""
        if self._saved is None:
            return
        if self._rows is None:
            if self._missing_at_start():
                return
            self._rows = self._folder.rows()
            self._announce(self._rows)
        while self._results and not self.finished:
            result, since = self._results[0]
            overdue = self.settings.realtime and time.monotonic() - since > _CASES_PATIENCE_SEC
            if result.episode > self._saved.episode and not overdue:
                return
            self._results.popleft()
            if not self._rows or result.episode > self._rows[-1].episode:
                self._rows.append(self._row(result))
                append_row(self._folder.log, self._rows[-1], result.note)
                self._announce(self._rows)
                self._show(self._rows[-1], result.note)

    def _announce(self, rows: list[Row]) -> None:
        self.finished = is_finished(self.settings, rows)
        self._statuses.publish(
            msg.RunStatus(
                episode=rows[-1].episode if rows else 0,
                failures=count_failures(rows),
                carry=self._saved.carry if self._saved else [],
                finished=self.finished,
            )
        )

    def _row(self, result: msg.EpisodeResult) -> Row:
        return Row.of(convert.result_from(result), self._saved.cases if self._saved else 0)

    def _show(self, row: Row, note: str) -> None:
        self._printed_at = time.monotonic()
        failures = count_failures(self._rows or [])
        self.get_logger().info(progress_line(self.settings, row, failures, note))

    def _diagnose(self) -> None:
        failures = count_failures(self._rows or [])
        figures = self._row(self._current)._asdict() | {"failures": failures}
        figures["event"] = self._event.kind
        stalled = self.awaited() if time.monotonic() - self._heard_at > _SILENCE_SEC else ""
        troubles = [f"{failures} failures"] * bool(failures) + [
            f"{kind} in episode {event.episode}: {event.reason}"
            for kind, event in self._warnings.items()
            if kind not in _PASSING or event.episode + 1 >= self._current.episode
        ]
        trouble = f"waiting for {stalled}" if stalled else "; ".join(troubles)
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if trouble else DiagnosticStatus.OK,
            name=f"{self.get_fully_qualified_name()}: run",
            message=trouble or "running",
            hardware_id=self.settings.plant,
            values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.stamp()
        self._diagnostics.publish(report)

    def _save(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            response.message = str(self._folder.snapshot().path)
            response.success = True
        except RunError as error:
            response.message = str(error)
        return response


make = MonitorNode
