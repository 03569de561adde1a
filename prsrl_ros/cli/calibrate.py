"""`prsrl calibrate`."""

from argparse import Namespace

from prsrl_ros.calibrate import check, climb, from_teacher
from prsrl_ros.cli import say
from prsrl_ros.cli.parser import with_plant
from prsrl_ros.errors import InputError
from prsrl_ros.runs.atomic import replacing
from prsrl_ros.runs.claim import Claim
from prsrl_ros.settings.files import parameter_file
from prsrl_ros.settings.resolve import resolve

_RESULT = "calibrated.yaml"


def run(arguments: Namespace) -> None:
    given = with_plant(arguments)
    episodes = given.pop("episodes", 10)  # of each stage, so not a setting to pass on
    settings = resolve(given)
    if settings.plant != "hardware" and "scales" not in given:
        settings = settings.changed(scales=None)
    trial = settings.changed(episodes=episodes)
    check(trial)
    folder = Claim(settings).folder.path
    if (folder / _RESULT).exists():
        raise InputError(f"{folder} already holds a calibration: choose another out")

    found = from_teacher(trial, folder, say)
    if arguments.ladder:
        found |= climb(trial.changed(**found), folder, say)
    with replacing(folder / _RESULT) as stream:
        stream.write(parameter_file(settings.changed(**found, out="")).encode())
    say("\n".join(f"{name}: {value}" for name, value in found.items()))
    say(f"Use these with config:={folder / _RESULT}")
