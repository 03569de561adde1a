"""The user's rules, as the actor and a simulated plant meet them."""

import numpy as np
import pytest
from guided_toys import cart_problem

from prsrl_ros import training
from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import EMPTY, Ending, Observation, Source
from prsrl_ros.learning.methods import make_actor
from prsrl_ros.learning.policy import Suggestion
from prsrl_ros.plants.catalog import Problem, make_task
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.spec import Spec

SPEC = Spec.numbered(3, [-2.0, 0.0], [2.0, 10.0], 0.1)


def problem_with(rules, **settings):
    settings = resolve({"plant": "gym", "rules": rules, **settings})
    return Problem(settings, SPEC, make_task(settings, SPEC), None)


def random_rules(rng):
    """As written, and as (entry, threshold, action, low, high) for the test's own reading."""
    written, meant = {}, {}
    for name in map("r{}".format, range(rng.integers(1, 5))):
        entry, threshold, action = rng.integers(3), round(rng.normal(), 3), rng.integers(2)
        low, high = np.sort(rng.uniform(SPEC.action_low[action], SPEC.action_high[action], 2))
        written[name] = {"when": f"state_{entry} > {threshold}"}
        if rng.random() < 0.15:
            written[name]["teacher"], low, high = True, np.inf, -np.inf
        else:
            written[name]["keep"] = {f"action_{action}": [float(low), float(high)]}
        meant[name] = entry, threshold, action, low, high
    return written, meant


@pytest.mark.parametrize("gate", ["sigmoid", "sigmoid,blend"])
def test_no_command_of_the_learners_breaks_a_rule_whatever_its_noise_blend_or_fade(gate):
    rng, reasons = np.random.default_rng(0), set()
    for _ in range(30):
        written, meant = random_rules(rng)
        problem = problem_with(written, gate=gate, sigma=0.5)
        actor, states = make_actor(problem.settings, problem.task), rng.normal(size=(60, 3))
        lows, highs, barred = problem.task.rules.bounds(states)
        for step, state in enumerate(states):
            advice = rng.uniform(SPEC.action_low, SPEC.action_high)
            seen = state, 0.0, Ending.RUNNING, advice, Source.LEARNER, 0.1, True, advice
            suggestion = Suggestion(
                action=rng.uniform(-1, 1, 2),
                distance=1.2 if step % 30 == 20 else 0.1,
                case=0,
                theta=1.0,
                sigma=0.5,
                noise_scale=np.ones(2),
                memory=EMPTY,
                holds=True,
            )
            choice = actor.choose(Observation(1, step, *seen), suggestion)
            action = choice.with_advice(advice)
            reasons.add((choice.source, choice.reason.partition(":")[0]))
            holding = {name: rule for name, rule in meant.items() if state[rule[0]] > rule[1]}
            if choice.reason.startswith("rule:"):
                assert choice.reason.removeprefix("rule:") in holding
            if choice.source is Source.TEACHER:
                assert (action == advice).all()
                continue
            assert all(low <= action[i] <= high for _, _, i, low, high in holding.values())
            assert not barred[step] and ((lows[step] <= action) & (action <= highs[step])).all()
    other = "blend" if "blend" in gate else "fading"
    assert {(Source.LEARNER, "rule"), (Source.TEACHER, "rule"), (Source.LEARNER, other)} <= reasons


def test_a_run_explores_up_to_a_rule_and_leaves_barred_states_to_the_teacher():
    rules = {
        "gently": {"when": "state_0 > 0.1", "keep": {"action_0": [-0.09, 0]}},
        "fast": {"when": "abs(state_1) > 0.15", "teacher": True},
    }
    flown = [c.flight[0] for c in training.episodes(cart_problem(episodes=6, rules=rules))]
    states = np.vstack([e.states[:-1][e.by(Source.LEARNER)] for e in flown])
    actions = np.vstack([e.actions[e.by(Source.LEARNER)] for e in flown])[states[:, 0] > 0.1]
    assert actions.min() == -0.09 and actions.max() <= 0
    assert abs(states[:, 1]).max() <= 0.15 < max(abs(e.states[:, 1]).max() for e in flown[3:])


def test_a_condition_without_a_value_holds():
    rules = problem_with({"root": {"when": "sqrt(state_0) > 2", "teacher": True}}).task.rules
    states = np.array([[-1.0, 0, 0], [1, 0, 0], [9, 0, 0]])
    assert [bool(rules.at(state).rules) for state in states] == [True, False, True]
    assert rules.bounds(states)[2].tolist() == [True, False, True]


@pytest.mark.parametrize(("ends", "kept"), [(0, 0), ([0.5, 0.5], 0.5), (1, 1), ("[-2, 3e-1]", 0.3)])
def test_a_range_may_be_a_point_or_one_number(ends, kept):
    rules = problem_with({"r": {"when": "true", "keep": {"action_0": ends}}}).task.rules
    assert rules.at(np.zeros(3)).enforce(np.array([2.0, 5.0]))[0].tolist() == [kept, 5]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"when": "stat_0 > 1", "teacher": True}, r"rules\.r\.when.*state_0"),
        ({"teacher": True}, r"rules\.r\.when is required"),
        ({"when": "state_0 > 1"}, "needs either"),
        ({"when": "true", "teacher": True, "keep": {"action_0": 1}}, "needs either"),
        ({"when": "rate(state_0) > 1", "teacher": True}, r"rules\.r\.when"),
        ({"when": "true", "keep": {"action0": 1}}, "action_0"),
        ({"when": "true", "keep": {"action_0": [1, -1]}}, "low < high"),
        ({"when": "true", "keep": {"action_0": [3, 4]}}, "outside that action's bounds"),
        ("state_0 > 1", r"rules\.r must be a section"),
    ],
)
def test_a_bad_rule_is_refused_by_name(rule, message):
    with pytest.raises(InputError, match=message):
        problem_with({"r": rule})
