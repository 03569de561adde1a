"""Random expressions, well formed and broken."""

import ast
import builtins
import random
import time

import numpy as np
from robot_mappings import JOINTS, config_reading, message, sampled

from prsrl_ros.errors import InputError

_LEAVES = (
    *("a.position[hip]", "a.velocity", "a.position[1:]", "b.data", "a", "b", "pi", "0", "2.5"),
    *("1e308", "'map'", "a.name[0]", "a.__class__", "b.data.real", "9" * 400, "a.velocity[-9]"),
)
_FORMS = (
    *(f"({{}} {sign} {{}})" for sign in ("+", "-", "*", "/", "%", "**", "<", "==", "and", "or")),
    *(f"{name}({{}})" for name in ("abs", "log", "max", "norm", "rate", "yaw", "nearest", "round")),
    *(f"{name}({{}}, {{}})" for name in ("min", "atan2", "distance", "cross_track", "rate")),
    *("-{}", "(not {})", "({} if {} else {})", "({} < {} < {})", "pose_in({}, {}).x"),
)
_JUNK = (
    *"()[]{}'\"\\.,:;=@~_\0\n\tþ×",
    *("exec(", "open(", "__import__", "lambda:", " for x in ", ":=", "f'{a}'", "...", "1j", "b''"),
    *("(" * 300, "-" * 900, "not " * 400, "abs(" * 150, "*", " is ", "await ", "0x", "1_"),
)


def random_expression(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(_LEAVES if rng.random() < 0.4 else _LEAVES[:4:3])
    return rng.choice(_FORMS).format(*(random_expression(rng, depth - 1) for _ in range(3)))


def fuzz(seed, count):
    """How many texts were refused, had a problem and had a value, and the longest that one took."""
    rng, outcomes, slowest = random.Random(seed), [0, 0, 0], 0.0
    for _ in range(count):
        text = random_expression(rng, rng.randrange(6))
        for _ in range(rng.choice([0, 0, 1, 3])):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(_JUNK) + text[at + rng.randrange(3) :]
        started = time.process_time()
        try:
            config = config_reading(text)
        except InputError as error:
            config = str(error)
        if isinstance(config, str):
            assert config.startswith("robot.state.x.field"), text
            outcomes[0] += 1
        else:
            sample = sampled(config, a=JOINTS, b=message(data=rng.choice([0.0, -2.0, 1e8])))
            assert np.isfinite([*sample.state, sample.reward]).all(), text
            outcomes[1 if sample.problem else 2] += 1
        slowest = max(slowest, time.process_time() - started)
    return outcomes, slowest


def test_no_text_crashes_hangs_or_runs_code(monkeypatch):
    real_compile, flags = compile, []

    def watched(source, filename, mode, flag=0, *others, **named):
        flags.append(flag)
        return real_compile(source, filename, mode, flag, *others, **named)

    fuzz(1, 50)  # whatever is imported on first use
    with monkeypatch.context() as patch:
        patch.setattr(builtins, "compile", watched)
        for name in ("eval", "exec", "open"):
            patch.setattr(builtins, name, None)
        outcomes, slowest = fuzz(0, 3000)
    assert min(outcomes) > 100 and slowest < 1.0
    assert flags and all(flag & ast.PyCF_ONLY_AST for flag in flags)
