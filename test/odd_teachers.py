"""Helicopter teachers that remember, crash or break, for `teacher:=FILE.py:NAME`."""

import math
from pathlib import Path

from prsrl_ros.plants import helicopter_teacher


def named(name):
    return f"{__file__}:{name}"


class Integrating:
    """Its advice depends on every state and applied action since the reset."""

    def __init__(self):
        self._sum = 0.0

    def advise(self, state, dt, applied):
        self._sum += dt * (state[5] + (0.0 if applied is None else applied[0]))
        action = helicopter_teacher(state)
        action[3] += 0.005 * self._sum
        return action


def crashing(state):
    return [0.0, 0.0, 0.0, 0.0]


def nan(state):
    return [0.0, math.nan, 0.0, 0.23]


def huge(state):
    return [0.0, 0.0, 1e9, 0.23]


def short(state):
    return [0.0, 0.0, 0.23]


def raising(state):
    raise ZeroDivisionError("out of order")


def on_cue(state):
    """The baseline, until a file in the working directory names another teacher."""
    cue = Path("cue")
    return globals().get(cue.read_text() if cue.exists() else "", helicopter_teacher)(state)
