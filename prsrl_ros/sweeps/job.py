"""One run of a sweep, as a worker carries it out."""

import time
from pathlib import Path

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.runs.folder import RunFolder, is_finished
from prsrl_ros.settings import DECLARED, Settings
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import train

_POLL_SEC = 0.2


def check_folder(settings: Settings) -> None:
    """Refuse a folder whose run is not the beginning of the one that `settings` ask for."""
    folder = RunFolder.of(settings)
    if not folder.settings.exists():
        return
    saved = resolve({"config": folder.settings})
    differences = [
        f"{name} was {getattr(saved, name)} and is now {getattr(settings, name)}"
        for name, declaration in DECLARED.items()
        if name != "episodes"
        and not (declaration.rules.argument_only or declaration.rules.once)
        and getattr(saved, name) != getattr(settings, name)
    ]
    if (flown := len(folder.rows())) > settings.episodes:
        differences.append(f"it has {flown} episodes, not {settings.episodes}")
    if differences:
        raise InputError(
            f"{folder.path} holds another run: {'; '.join(differences)}. Choose another out"
        )


def carry_out(settings: Settings, token: Path) -> str:
    """Start or continue a run, and give what went wrong, if anything.

    The run stops after an episode once `token` is gone, so a worker never outlives its sweep by
    much, wherever it is.
    """

    def check_token(_: str = "") -> None:
        if not token.exists():
            raise RunError(f"a worker cannot see {token}: all must share the sweep's folder")

    folder = RunFolder.of(settings)
    try:
        check_token()
        while _is_busy(folder):
            time.sleep(_POLL_SEC)
            check_token()
        train(settings.changed(resume=folder.path if folder.settings.exists() else ""), check_token)
    except (InputError, RunError) as error:
        # Stopping at max_failures is a result like any other.
        return "" if is_finished(settings, folder.rows()) else f"{folder.path.name}: {error}"
    return ""


def _is_busy(folder: RunFolder) -> bool:
    """Whether the worker of an interrupted sweep is still in its last episode here."""
    if not folder.path.is_dir():
        return False
    try:
        with folder.locked():
            return False
    except InputError:
        return True
