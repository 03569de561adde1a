"""Carries out a sweep on this machine's cores or on a Dask cluster."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from joblib import Parallel, delayed, parallel_config

from prsrl_ros.errors import InputError, RunError, require
from prsrl_ros.runs.atomic import locked, replacing
from prsrl_ros.runs.report import check_replaceable, write_report
from prsrl_ros.sweeps.job import carry_out, check_folder
from prsrl_ros.sweeps.plan import Run
from prsrl_ros.sweeps.progress import Progress, table

_CONNECT_SEC = 10
_TOKEN = ".running-"


def sweep(
    runs: Sequence[Run],
    out: Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    say: Callable[[str], object] = lambda _: None,
) -> Path:
    """Finish every run that `out` does not hold whole yet, and give the report on them all.

    A run that goes wrong does not stop the others, but there is no report until it is put right.
    """
    page = out / "report.html"
    check_replaceable(page)
    for run in runs:
        check_folder(run.settings)
    workers = _cluster(scheduler) if scheduler else parallel_config("loky", inner_max_num_threads=1)
    with workers, _claimed(out) as token:
        progress = Progress(runs)
        say(f"Sweeping into {out}\n{progress.line()}")
        calls = [delayed(carry_out)(run.settings, token) for run in progress.unfinished.values()]
        with progress.told_to(say):
            problems = Parallel(n_jobs=jobs or -1, batch_size=1, pre_dispatch="n_jobs")(calls)
        if problems := list(filter(None, problems)):
            heading = f"{len(problems)} of {len(runs)} runs did not finish:"
            raise RunError("\n  ".join([heading, *problems]))
        write_report([Path(run.settings.out) for run in runs], page)
    say(f"{table(runs)}\nReport: {page}")
    return page


@contextmanager
def _claimed(out: Path) -> Iterator[Path]:
    """Hold the sweep's folder, and give a file that exists for just as long."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the sweep's folder: {error}") from error
    with locked(out):
        for stale in out.glob(f"{_TOKEN}*"):
            stale.unlink()
        token = out / f"{_TOKEN}{uuid.uuid4().hex}"
        with replacing(token):
            pass
        try:
            yield token
        finally:
            token.unlink(missing_ok=True)


@contextmanager
def _cluster(scheduler: str) -> Iterator[None]:
    distributed = require("distributed", "a sweep on a Dask cluster")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SEC)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler {scheduler}: {error}") from error
    with client, parallel_config("dask"):
        yield
