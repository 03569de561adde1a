"""Section 6.1 of the paper: settings from the teacher's runs, then a ladder of rising risk."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.graph.launcher import launch
from prsrl_ros.learning.experience import Episode, Source
from prsrl_ros.learning.methods import make_actor
from prsrl_ros.learning.paper.calibration import derive_eta, derive_scales
from prsrl_ros.learning.policy import warm_up
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.runs.checkpoint import Checkpoints
from prsrl_ros.runs.episode_log import Row, count_failures, scored
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.runs.recordings import read_recordings
from prsrl_ros.settings import DECLARED, Settings
from prsrl_ros.training import episodes, in_process, train

Say = Callable[[str], object]

_SIGMA_SHARES = (0.1, 0.3, 1.0)
_KS = (1.0, 3.0, 6.0, 12.0)


def check(settings: Settings) -> None:
    """Refuse now what would only go wrong after the teacher's episodes."""
    if settings.resume or settings.deploy:
        raise InputError("calibration starts afresh: give a run as recordings:=DIR instead")
    if settings.method == "teacher":
        raise InputError("name the method that the settings are for: the teacher needs none")
    make_actor(settings, make_problem(settings).task)


def from_teacher(settings: Settings, folder: Path, say: Say) -> dict[str, object]:
    """Theta and eta, and whichever of the scales and sigma the settings leave open."""
    flown = _teacher_episodes(settings, folder / "teacher", say)
    safe = [episode for episode in flown if not episode.failed and episode.by(Source.TEACHER).any()]
    say(f"{len(flown)} episodes, {sum(episode.failed for episode in flown)} failures")
    if len(safe) < 2:
        raise RunError("calibration needs two episodes that the teacher drove without a failure")
    scales = make_problem(settings).task.scales
    scales = derive_scales(safe) if scales is None else scales

    # Each method has its own rule for theta and sigma, so ask one that has seen these episodes.
    problem = make_problem(settings.changed(scales=scales.tolist(), theta=None))
    derived = Checkpoints(problem).seeded(safe).knowledge.policy
    suggestion = warm_up(derived, problem.task)
    eta = min(derive_eta(safe, scales, suggestion.theta), DECLARED["eta"].rules.at_most or 0)
    return {
        "scales": [_rounded(scale) for scale in scales],
        "theta": _rounded(suggestion.theta),
        "eta": eta,
        "sigma": _rounded(suggestion.sigma) if settings.sigma is None else settings.sigma,
    }


def climb(settings: Settings, folder: Path, say: Say) -> dict[str, object]:
    """Run each rung until one fails, and give the sigma and k of the best one below it."""
    passed: list[tuple[float, float, float]] = []
    for sigma, k in rungs(settings):
        out = folder / f"sigma-{sigma:g}-k-{k:g}"
        rows = _run(settings.changed(sigma=sigma, k=k, max_failures=1, out=out), say)
        if count_failures(rows):
            say(f"sigma {sigma:g}, k {k:g}: a failure in episode {len(rows)}, so the ladder stops")
            break
        if not any(row.armed_share for row in rows):
            raise RunError("the learner was never armed, so this rung shows nothing")
        if not (rows := scored(rows)):
            raise RunError("every episode lacked data, so this rung shows nothing")
        late = statistics.fmean(row.total_reward for row in rows[len(rows) // 2 :])
        say(f"sigma {sigma:g}, k {k:g}: no failure, return {late:,.6g} in the second half")
        passed.append((late, sigma, k))
    if not passed:
        raise RunError("even the lowest rung failed: check the teacher, or lower sigma")
    _, sigma, k = max(passed, key=lambda rung: rung[0])
    return {"sigma": sigma, "k": k}


def rungs(settings: Settings) -> Iterator[tuple[float, float]]:
    """For each sigma, k rises from 1. The top rung is the settings' own pair."""
    sigmas = sorted({_rounded(share * (settings.sigma or 0.0)) for share in _SIGMA_SHARES})
    return product(sigmas, [*(k for k in _KS if k < settings.k), settings.k])


def _teacher_episodes(settings: Settings, out: Path, say: Say) -> Sequence[Episode]:
    if settings.recordings:
        return read_recordings(make_problem(settings))
    alone = settings.changed(method="teacher", gate=(), armed=False)
    if not _needs_graph(settings):
        return [after.flight[0] for after in episodes(in_process(alone)) if after.flight]
    launch(alone.changed(record=True, out=out), say)
    return read_recordings(make_problem(settings.changed(recordings=[out])))


def _run(settings: Settings, say: Say) -> list[Row]:
    folder = RunFolder.of(settings)
    try:
        if _needs_graph(settings):
            launch(settings, say)
        else:
            train(settings)
    except RunError:
        if not count_failures(folder.rows()):
            raise
    return folder.rows()


def _needs_graph(settings: Settings) -> bool:
    return settings.realtime or settings.teacher_kind != "code"


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
