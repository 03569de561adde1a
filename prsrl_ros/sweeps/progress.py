"""A sweep's progress and results in words, read from its runs' logs."""

import statistics
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from prsrl_ros.runs.episode_log import count_failures
from prsrl_ros.runs.folder import RunFolder, is_finished
from prsrl_ros.runs.summary import Estimate
from prsrl_ros.sweeps.plan import Run

_PERIOD_SEC = 5.0
_FINAL_SHARE = 0.1


class Progress:
    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = runs
        self.unfinished = dict(enumerate(runs))
        self._episodes = [0] * len(runs)
        self._failures = [0] * len(runs)

    def line(self) -> str:
        """Read the logs that may have grown."""
        for index, run in list(self.unfinished.items()):
            rows = RunFolder.of(run.settings).rows()
            self._episodes[index], self._failures[index] = len(rows), count_failures(rows)
            if is_finished(run.settings, rows):
                del self.unfinished[index]
        return (
            f"runs {len(self._runs) - len(self.unfinished)}/{len(self._runs)}  episodes "
            f"{sum(self._episodes):,}/{sum(run.settings.episodes for run in self._runs):,}  "
            f"failures {sum(self._failures):,}"
        )

    @contextmanager
    def told_to(self, say: Callable[[str], object]) -> Iterator[None]:
        """Tell `say` every few seconds, and at the end."""
        over = threading.Event()

        def tell() -> None:
            while not over.wait(_PERIOD_SEC):
                say(self.line())

        thread = threading.Thread(target=tell, daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()
            say(self.line())


def table(runs: Sequence[Run]) -> str:
    """For each group of seeds: all its failures, and the return over the last tenth of a run."""
    groups: dict[str, list[tuple[int, float, float]]] = {}
    for run in runs:
        rows = RunFolder.of(run.settings).rows()
        last = rows[-max(1, round(_FINAL_SHARE * len(rows))) :]
        share = statistics.fmean(row.teacher_share for row in rows)
        final = statistics.fmean(row.total_reward for row in last)
        groups.setdefault(run.group, []).append((count_failures(rows), share, final))
    width = max(map(len, groups))
    lines = [f"{'':<{width}}  failures  teacher  final return (95% interval over seeds)"]
    for group, results in groups.items():
        failures, shares, finals = zip(*results, strict=True)
        lines.append(
            f"{group:<{width}}  {sum(failures):8,}  {statistics.fmean(shares):7.1%}  "
            f"{Estimate.of(finals)}"
        )
    return "\n".join(lines)
