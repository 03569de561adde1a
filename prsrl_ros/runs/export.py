"""A run's deployed correction, with its bounds and its gate, as an ONNX model."""

import json
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from prsrl_ros.errors import InputError, require
from prsrl_ros.learning import handover
from prsrl_ros.learning.actor import LOST
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.correction import GuidedPolicy
from prsrl_ros.learning.methods import METHODS
from prsrl_ros.learning.panel.rule import Panelled
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.runs.atomic import replacing
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.runs.report.sources import read_run
from prsrl_ros.runs.report.verdict import TEACHER, verdict_on

_PRODUCER = "prsrl_ros"
_COUNTERS = 6  # at the head of the memory; the steady correction and the history follow
_GATES = {"sigmoid": 1.0, "undisplaced": 0.0}  # and how far each moves the midpoint

# One step of GuidedPolicy.suggest, the sigmoid gate and Handover. Zeros are a fresh memory.
_GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
policy (double[{n}] state, double[{m}] advice, double[{m}] applied, double[{size}] memory)
    => (double[{m}] action, double[{m}] correction, double[1] risk, double[{size}] next_memory)
{{
    old_mark, old_authority, old_held, old_hold, old_calm, old_fading, old_steady, past
        = Split(memory, parts)
    started = Greater(old_mark, zero)
    was_held = Greater(old_held, zero)

    # The history, in actions scaled to [-1, 1].
    floored = Max(advice, low)
    bounded = Min(floored, high)
    centred = Sub(bounded, centre)
    unit_advice = Div(centred, radius)
    last = Where(started, applied, bounded)
    centred_last = Sub(last, centre)
    unit_last = Div(centred_last, radius)
    frame = Concat <axis = 0> (state, unit_advice, unit_last)
    at_rest = Tile(frame, frames)
    earlier = Where(started, past, at_rest)
    longer = Concat <axis = 0> (frame, earlier)
    history = Slice(longer, first, length)

    # The bounded correction, which fades in after the teacher has driven.
    linear = MatMul(history, gains)
    constant = Where(started, offset, first_offset)
    value = Add(linear, constant)
    yielded = Mul(old_authority, yielding)
    was_over = Equal(old_fading, zero)
    by_teacher = And(was_held, was_over)
    left = Where(by_teacher, yielded, old_authority)
    grown = Add(left, fade)
    capped = Min(grown, one)
    earned = Where(started, capped, one)
    sizes = Abs(value)
    shares = Div(sizes, modest)
    asked = ReduceMax(shares)
    granted = Div(one, asked)
    restrained = Min(earned, granted)
    partial = Less(earned, one)
    greedy = Greater(asked, one)
    restrain = And(partial, greedy)
    authority = Where(restrain, restrained, earned)
    faded = Mul(authority, value)
    above = Max(faded, least)
    within = Min(above, most)
    scaled = Mul(within, radius)
    corrected = Add(bounded, scaled)
    raised = Max(corrected, low)
    proposal = Min(raised, high)

    # The distance to the nearest case, and its risk.
    expected = MatMul(state, slopes)
    surprise = Sub(unit_advice, expected)
    point = Concat <axis = 0> (state, surprise)
    shifted = Sub(point, middle)
    query = Div(shifted, scales)
    products = MatMul(cases, query)
    gaps = Add(norms, products)
    least_gap = ReduceMin(gaps)
    own = ReduceSumSquare(query)
    square = Add(least_gap, own)
    positive = Max(square, zero)
    distance = Sqrt(positive)
    steep = Mul(distance, steepness)
    logit = Add(steep, shift)
    swing = Tanh(logit)
    doubled = Add(swing, one)
    unknown = Mul(doubled, half)

    # Beyond a soft limit, or with a value that is not finite, the risk is 1.
    under = Sub(soft_low, state)
    over = Sub(state, soft_high)
    beyond = Max(under, over)
    furthest = ReduceMax(beyond)
    inside = LessOrEqual(furthest, zero)
    magnitude = ReduceSumSquare(value)
    finite = Less(magnitude, infinity)
    sound = And(inside, finite)
    danger = Where(sound, unknown, one)

    # The teacher acts from a high risk until the risk has stayed low for a while.
    alarmed = GreaterOrEqual(danger, take_over)
    was_free = Not(was_held)
    taking = And(was_free, alarmed)
    last_hold = Where(started, old_hold, hold_before)
    twice = Add(last_hold, last_hold)
    lengthened = Min(twice, longest_hold)
    soon = Less(old_calm, soon_within)
    new_hold = Where(soon, lengthened, first_hold)
    hold = Where(taking, new_hold, last_hold)
    holding = Or(was_held, taking)
    uneasy = Greater(danger, give_back)
    restless = And(holding, uneasy)
    calmer = Add(old_calm, one)
    calm = Where(restless, zero, calmer)
    waiting = LessOrEqual(calm, hold)
    held = And(holding, waiting)

    # The correction's steady part fades out, if there is time.
    driven = Sub(proposal, bounded)
    news = Sub(driven, old_steady)
    nudge = Div(news, steady_steps)
    averaged = Add(old_steady, nudge)
    later = Add(old_fading, one)
    wound_up = Min(later, fade_steps)
    sooner = Sub(old_fading, one)
    remaining = Max(sooner, zero)
    near = Less(distance, lost)
    at_edge = And(sound, near)
    wound_down = Where(at_edge, remaining, zero)
    fading = Where(held, wound_down, wound_up)
    before = Add(fading, one)
    ratio = Div(fading, before)
    shrunk = Mul(old_steady, ratio)
    steady = Where(held, shrunk, averaged)
    eased = Add(bounded, steady)
    eased_up = Max(eased, low)
    eased_within = Min(eased_up, high)
    over_now = Equal(fading, zero)
    handed = Where(over_now, advice, eased_within)

    action = Where(held, handed, proposal)
    correction = Sub(action, advice)
    risk = Where(held, one, zero)
    next_memory = Concat <axis = 0> (one, authority, risk, hold, calm, fading, steady, history)
}}
"""


def export(folder: RunFolder, out: Path) -> list[str]:
    """Write the model, and give what its user should be warned of."""
    onnx = require("onnx", "prsrl export")
    if not folder.settings.is_file():
        raise InputError(f"{folder.path} is not a run folder")
    run = read_run(folder.path, folder.path.name, in_detail=True)
    verdict, policy = verdict_on(run), run.deployed
    if verdict.deploys == TEACHER:
        raise InputError(f"there is nothing to export. {' '.join(verdict.sentences)}")
    if isinstance(run.knowledge, Panelled) and run.knowledge.panel.chooses:
        raise InputError("a model cannot hold the run's choice among several teachers")
    if not isinstance(policy, GuidedPolicy):
        kind = "is of format 1" if run.settings.method == "guided" else "is of another method"
        raise InputError(f"only the guided method's correction is exported, and this policy {kind}")
    if run.settings.rules:
        raise InputError("a model cannot hold the run's rules, so its commands could break them")
    _check_replaceable(onnx, out)

    spec = run.spec
    size = _COUNTERS + len(spec.action_names) + len(policy.correction.matrix)
    text = _GRAPH.format(n=len(spec.state_names), m=len(spec.action_names), size=size)
    model = onnx.parser.parse_model(text)
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(value, name)
        for name, value in _constants(run.problem, policy).items()
    )
    model.producer_name, model.producer_version = _PRODUCER, version("prsrl_ros")
    facts = vars(spec) | {
        "history": len(policy.correction.gains) - 1,
        "memory_size": size,
        "evidence": verdict.grounds,
    }
    onnx.helper.set_model_props(model, {name: json.dumps(x) for name, x in facts.items()})
    onnx.checker.check_model(model, full_check=True)
    with replacing(out) as stream:
        stream.write(model.SerializeToString())
    return verdict.cautions if run.standing and run.standing.stale else []


def _check_replaceable(onnx: Any, out: Path) -> None:
    try:
        ours = onnx.load_from_string(out.read_bytes()).producer_name == _PRODUCER
    except Exception:  # there is none, or protobuf cannot read it
        ours = not os.path.lexists(out)
    if not ours:
        raise InputError(f"{out} is not a model of ours: move it, or choose another out")


def _constants(problem: Problem, policy: GuidedPolicy) -> dict[str, Any]:
    settings, task, law, known = problem.settings, problem.task, policy.correction, policy.known
    gates = {name.lower() for name in settings.gate or METHODS[settings.method].gate}
    if others := sorted(gates - _GATES.keys()):
        raise InputError(f"the gate {others[0]} cannot be exported: only {' and '.join(_GATES)}")
    low, high = task.actions.low, task.actions.high
    middle = known.cases.states.mean(axis=0)
    cases = (known.cases.states - middle) / known.cases.scales
    numbers = {
        "zero": 0,
        "half": 0.5,
        "one": 1,
        "infinity": np.inf,
        "low": low,
        "high": high,
        "centre": (high + low) / 2,
        "radius": (high - low) / 2,
        "gains": law.matrix,
        "offset": law.offset,
        "first_offset": law.offset + law.start,
        "least": -law.bound,
        "most": law.bound,
        "modest": (law.bound + 1e-12) / c.HEADROOM,
        "yielding": c.YIELD,
        "fade": 1 / c.FADE_STEPS,
        "slopes": known.slopes,
        "middle": middle,
        "scales": known.cases.scales,
        "cases": -2 * cases,
        "norms": (cases**2).sum(axis=1),
        "steepness": settings.k / (settings.theta or known.theta) / 2,
        "shift": (max(_GATES[name] for name in gates) - settings.k) / 2,
        "soft_low": task.soft_limits.low,
        "soft_high": task.soft_limits.high,
        "take_over": handover.TAKE_OVER,
        "give_back": handover.GIVE_BACK,
        "hold_before": handover.FIRST_HOLD // 2,
        "first_hold": handover.FIRST_HOLD,
        "longest_hold": handover.LONGEST_HOLD,
        "steady_steps": handover.STEADY_STEPS,
        "fade_steps": handover.FADE_STEPS,
        "lost": LOST * (settings.theta or known.theta),
        "soon_within": 2 * handover.LONGEST_HOLD,
    }
    counts = {
        "parts": [1] * _COUNTERS + [len(low), len(law.matrix)],
        "frames": [len(law.gains)],
        "first": [0],
        "length": [len(law.matrix)],
    }
    return {name: np.array(x, dtype=np.float64, ndmin=1) for name, x in numbers.items()} | {
        name: np.array(x, dtype=np.int64) for name, x in counts.items()
    }
