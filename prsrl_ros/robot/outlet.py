"""From the arbiter's verdicts to the messages that leave us."""

import math
from collections.abc import Callable
from copy import deepcopy
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

from prsrl_ros.learning.experience import Source
from prsrl_ros.robot.arbiter import Verdict
from prsrl_ros.robot.commands import Command
from prsrl_ros.robot.offset import Offset
from prsrl_ros.robot.rules import Rules
from prsrl_ros.robot.stamps import advance_stamp, set_stamp
from prsrl_ros.robot.switch import CLAIM_PERIODS


class Backing(Enum):
    """What gives the controller the robot when we send nothing."""

    NONE = auto()
    OTHER = auto()  # a multiplexer that prefers us until a timeout, such as twist_mux
    OURS = auto()


class Port(Protocol):
    def publish(self, message: Any) -> None:
        """On the command topic."""

    def override(self, message: Any, *, corrects: bool = False) -> None:
        """To our multiplexer. None gives the robot back, and takes back one that `corrects`."""

    def correct(self, offset: Offset) -> None:
        """Have our multiplexer add this to the controller's messages."""

    def time_ns(self) -> int:
        """The time for stamps."""


class Heard(NamedTuple):
    message: Any = None
    time_sec: float = -math.inf


class Outlet:
    """Whenever we do not drive, the robot gets the controller's messages and nothing else."""

    def __init__(
        self,
        command: Command,
        rules: Rules,
        blank: Callable[[], Any],
        port: Port,
        copy: Callable[[Any], Any] = deepcopy,
    ) -> None:
        self.backing = Backing.NONE
        self._command = command
        self._rules = rules
        self._blank = blank
        self._port = port
        self._copy = copy
        self._teachers, self._persons = [Heard()] * rules.task.teachers, Heard()
        self._news: set[int] = set()  # the teachers that have spoken since the last verdict
        self._last = Source.NONE, 0  # that verdict's source and teacher
        self._ours = Source.NONE  # whose our last message was, unless the controller has the robot
        self._sent_sec = -math.inf

    def hear_teacher(self, message: Any, now_sec: float, teacher: int = 0) -> None:
        self._teachers[teacher] = Heard(message, now_sec)
        self._news.add(teacher)

    def hear_person(self, message: Any, now_sec: float) -> None:
        self._persons = Heard(message, now_sec)

    def send(self, verdict: Verdict, now_sec: float) -> None:
        news, self._news = self._news, set()
        source, teacher = verdict.source, verdict.teacher
        same, self._last = self._last == (source, teacher), (source, teacher)
        if same and news and teacher not in news:
            return
        if source is Source.HUMAN and self._persons.message is not None:
            if not news:
                self._drive(self._persons.message, source, now_sec)
        elif not self._rules.transparent:
            if len(verdict.action):
                self._drive(self._composed(verdict), source, now_sec)
        elif teacher and source in (Source.TEACHER, Source.LEARNER):
            self._stand_in(verdict, now_sec)
        elif verdict.offset is not None and self.backing is Backing.OURS:
            if not (same and news and self._ours is source):  # else it has done so
                self._ours, self._sent_sec = source, now_sec
                self._port.correct(verdict.offset)
        elif source in (Source.LEARNER, Source.FALLBACK):
            if not (source is self._ours is Source.FALLBACK and self._commands_more(teacher)):
                self._drive(self._edited(verdict, now_sec), source, now_sec)
        else:
            self._stand_aside(verdict, 0 in news, now_sec)

    def _stand_in(self, verdict: Verdict, now_sec: float) -> None:
        """Send another teacher's command. The first's replaces it in the end, unless it is old."""
        if len(verdict.action):
            own = self._teachers[verdict.teacher].message
            message = own if verdict.source is Source.TEACHER else self._edited(verdict, now_sec)
            current = now_sec - self._teachers[0].time_sec <= self._rules.advice_max_age_sec
            self._drive(message, Source.LEARNER, now_sec, corrects=current)

    def _drive(
        self, message: Any, source: Source, now_sec: float, *, corrects: bool = False
    ) -> None:
        self._ours, self._sent_sec = source, now_sec
        if self.backing is Backing.OURS:
            self._port.override(message, corrects=corrects)
        else:
            self._port.publish(message)

    def _stand_aside(self, verdict: Verdict, spoke: bool, now_sec: float) -> None:
        if self.backing is Backing.OURS:
            if self._ours is not Source.NONE:
                self._port.override(None)
            self._ours = Source.NONE
            return
        if self.backing is Backing.OTHER and math.isinf(self._sent_sec):
            # Once it has heard us, falling silent would cut the controller off until its timeout.
            return
        # A correction is taken back, but not with a command that a stall has made old.
        current = len(verdict.action) or (
            verdict.source is Source.NONE
            and now_sec - self._sent_sec <= CLAIM_PERIODS * self._rules.period_sec
        )
        if spoke or (self._ours is Source.LEARNER and current):
            self._port.publish(self._teachers[0 if spoke else verdict.teacher].message)
            self._ours = Source.NONE

    def _commands_more(self, teacher: int) -> bool:
        """Whether repeating our stop would keep another motion alive past the robot's timeout."""
        return bool(self._command.unmapped(self._teachers[teacher].message, self._blank()))

    def _edited(self, verdict: Verdict, now_sec: float) -> Any:
        """The controller's last message, in which only the actions differ."""
        heard = self._teachers[verdict.teacher]
        message = self._copy(heard.message)
        if verdict.source is Source.LEARNER:
            self._command.correct(message, verdict.action)
        else:
            self._command.stop(message)
            advance_stamp(message, now_sec - heard.time_sec)
        return message

    def _composed(self, verdict: Verdict) -> Any:
        message = self._blank()
        self._command.write(message, verdict.action)
        set_stamp(message, self._port.time_ns(), self._rules.period_sec)
        return message
