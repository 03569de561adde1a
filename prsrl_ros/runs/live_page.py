"""Keeps the report of a run that is under way up to date."""

import time
from contextlib import suppress

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.runs.folder import RunFolder

SOONEST_SEC = 5.0
_IDLE = 30  # times as long as the last page took, so that pages cost a run about 3%


class LivePage:
    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._due = time.monotonic() + SOONEST_SEC

    def update(self) -> None:
        """Call between episodes. A page that cannot be written does not stop the run."""
        began = time.monotonic()
        if began >= self._due:
            from prsrl_ros.runs.report import write_report  # which nodes need not load

            with suppress(InputError, RunError):
                write_report([self._folder.path], self._folder.report, live=True)
            now = time.monotonic()
            self._due = now + max(SOONEST_SEC, _IDLE * (now - began))
