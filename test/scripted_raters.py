"""Stand-ins for a person who watches the first entry of the state."""

from collections import deque


class NearZero:
    """Half a second late at 10 Hz, and wrong one time in ten."""

    def __init__(self, rng):
        self._rng, self._seen = rng, deque(maxlen=6)

    def rate(self, state, dt):
        self._seen.append(state[0])
        if self._rng.random() < 0.15:
            return 1 if (abs(self._seen[0]) < 0.2) != (self._rng.random() < 0.1) else -1
        return None


def silent(state):
    return None


def yes_or_no(state):
    return bool(state[0] > 0)


def broken(state):
    raise ValueError("no glasses")


class Mute:
    pass


def named(name):
    return f"{__file__}:{name}"
