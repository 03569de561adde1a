"""Runs with several teachers, as they are named, saved, opened and explained."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from cart import cart_settings
from graph_harness import rows
from guided_toys import Cart
from recorded_runs import trained

import prsrl_ros
from prsrl_ros.errors import InputError
from prsrl_ros.learning.supervisor.events import CHOSEN, NOT_GAINING, UNPROVED
from prsrl_ros.runs.diagnosis import PATIENCE
from prsrl_ros.runs.journal import latest
from prsrl_ros.settings.resolve import resolve

HOVER = "open('RAN', 'w').close()\nfrom prsrl_ros.plants import helicopter_teacher as f\n"
SHORT = "helicopter episodes:=1 steps:=5"
FLOOD, EBB = (lambda _: [0.5]), (lambda _: [-0.5])


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def test_files_are_found_beside_their_config_and_kept_even_if_they_share_a_name(prsrl):
    for folder in ("a", "b"):
        write(f"project/{folder}/pid.py", f"{HOVER}# {folder}")
    write("project/all.yaml", "other_teachers: [a/pid.py:f, Poor, b/pid.py:f]")
    assert prsrl(f"train {SHORT} config:=project/all.yaml out:=run")[0] == 0
    kept = sorted(Path("run/other_teachers").iterdir())
    assert [path.read_text()[-1] for path in kept] == ["a", "b"]
    assert prsrl("train resume:=run episodes:=2")[0] == 0

    shutil.rmtree("project")
    status, output = prsrl("train resume:=run episodes:=3")
    named = output.partition("name it yourself: ")[2].strip()
    assert status == 2 and named == f"other_teachers:={kept[0]}:f,poor,{kept[1]}:f"
    assert prsrl(f"train resume:=run episodes:=3 {named}")[0] == 0 and len(rows("run")) == 3


@pytest.mark.parametrize(
    ("setting", "more"), [("other_teachers", ""), ("rater", "rating:=added")], ids=lambda x: x[:5]
)
def test_someone_elses_folder_runs_no_code_unless_it_is_named(prsrl, setting, more):
    write("mine/code.py", HOVER if setting == "other_teachers" else f"{HOVER}def f(_): pass")
    assert prsrl(f"train {SHORT} {setting}:=mine/code.py:f {more} out:=run")[0] == 0
    (copy,) = Path("run", setting).glob("*.py")
    saved = Path("run/settings.yaml")
    saved.write_text(
        saved.read_text().replace(str(Path("mine/code.py").absolute()), str(copy.absolute()))
    )
    Path("RAN").unlink()
    for command in ("evaluate run", "train deploy:=run", "train resume:=run episodes:=2"):
        status, output = prsrl(command)
        assert status == 2 and f"name it yourself: {setting}:=" in output
    assert prsrl("explain run")[0] == 0 and prsrl_ros.load("run")
    assert not Path("RAN").exists()
    assert prsrl(f"evaluate run episodes:=1 {setting}:={copy}:f")[0] == 0 and Path("RAN").exists()


def test_topics_are_not_taken_for_files(tmp_path):
    topics = {"teacher": "topic", "other_teachers": "Topic:mpc/Cmd,topic:/rpp/cmd"}
    settings = resolve(cart_settings(tmp_path, **topics))
    assert settings.other_teachers == ("topic:mpc/Cmd", "topic:/rpp/cmd")
    write(tmp_path / "run" / "settings.yaml", "other_teachers: ['topic:mpc/Cmd']")
    assert resolve({"deploy": tmp_path / "run"}).other_teachers == ("topic:mpc/Cmd",)


@pytest.mark.parametrize("use", ["resume", "deploy"])
@pytest.mark.parametrize(("others", "count"), [("[]", 1), ("poor,very_poor", 3)])
def test_another_number_of_teachers_is_refused(prsrl, use, others, count):
    prsrl(f"train {SHORT} other_teachers:=poor out:=run")
    status, output = prsrl(f"train {use}:=run episodes:=2 other_teachers:={others} out:=next")
    assert status == 2 and f"had 2 teacher(s), and this run has {count}" in output
    assert not Path("next").exists()


def learner(teachers, **settings):
    return prsrl_ros.Learner(teachers, state_size=1, action_low=[-1], action_high=[1], **settings)


def tide(phase):
    return np.sin(phase + np.arange(101) * 2 * np.pi / 100)[:, None]


def episode(learner, rng):
    """The right action is half the sign of the tide. Gives the actions."""
    states = tide(rng.uniform(0, 6))
    actions = [learner.start(states[0])]
    for step in range(1, 101):
        reward = -((actions[-1][0] - 0.5 * np.sign(states[step - 1, 0])) ** 2) - 0.1 * rng.random()
        if step < 100:
            actions.append(learner.step(states[step], reward))
    learner.finish(states[-1], reward, failed=False)
    return states[:-1], np.array(actions)


@pytest.fixture(scope="module")
def chosen(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("chosen") / "run", np.random.default_rng(0)
    learning = learner([FLOOD, EBB], method="teacher", out=folder)
    for _ in range(9):
        episode(learning, rng)
    learning.close()
    assert latest(learning.events, CHOSEN)
    return folder


def test_a_loaded_policy_chooses_as_the_deployed_run_does(chosen):
    states, actions = episode(learner([FLOOD, EBB], deploy=chosen), np.random.default_rng(1))
    policy = prsrl_ros.load(chosen)
    answers = [policy.act(state, advice=np.array([[0.5], [-0.5]])).action for state in states]
    assert np.array_equal(answers, actions) and set(actions[:, 0]) == {0.5, -0.5}
    policy.reset()
    assert policy.act([-1], advice=[[0.5], None]).action == 0.5
    with pytest.raises(InputError, match=r"had 2 teacher\(s\), and this run has 1"):
        learner(FLOOD, resume=chosen)


@pytest.mark.parametrize(
    ("advice", "cause"),
    [
        (None, "advice=an_action_from_each"),
        ([0.5], "a row for each of 2 teachers"),
        (0.5, "a row for each of 2 teachers"),
        ([None, None], "every teacher is silent"),
        ([[0.5], [np.nan]], "in the advice of teacher 2 is nan"),
    ],
)
def test_a_loaded_policy_refuses_advice_that_does_not_fit(chosen, advice, cause):
    with pytest.raises(InputError, match=cause):
        prsrl_ros.load(chosen).act([0], advice=advice)


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "prsrl", "theta": 10, "episodes": 3},
        {"other_teachers": "guided_toys:soft_spring", "episodes": 26},
    ],
    ids=["the paper's method", "several teachers"],
)
def test_a_loaded_policy_obeys_the_rules_of_its_run(tmp_path, settings):
    carts = pytest.importorskip("gym_carts")
    rules = {
        "gentle": {"when": "position > 0", "keep": {"action_0": [-0.003, 0.003]}},
        "yours": {"when": "speed > 0.05", "teacher": True},
    }
    settings = settings | {"teacher": "gym_carts:stiffer", "steps": 100}
    folder = trained(tmp_path / "run", **carts.CART | settings)
    with (folder / "settings.yaml").open("a") as file:  # so that the policy has not adapted to them
        file.write(f"    rules: {json.dumps(rules)}\n")
    policy, cart, met = prsrl_ros.load(folder), Cart(), set()
    state = cart.reset(seed=0)[0]
    for _ in range(100):
        advice = carts.stiffer(state)
        given = [advice, advice] if "other_teachers" in settings else advice
        action = policy.act(state, advice=given).action
        if state[1] > 0.05:
            assert action == advice
            met.add("yours")
        elif state[0] > 0 and action != advice:
            assert abs(action) <= 0.003
            met.add("gentle")
        state = cart.step(action)[0]
    assert met == set(rules)


@pytest.mark.parametrize(
    ("teachers", "settings", "cause"),
    [
        ([], {}, "there can be 1 to 8 teachers, not 0"),
        ([FLOOD, "pid.py:f"], {}, "must be a function or a class, not 'pid.py:f'"),
        (FLOOD, {"other_teachers": [EBB]}, "give several teachers as a list"),
        ([FLOOD, EBB], {"rating": "alone"}, "use rating:=added"),
    ],
)
def test_a_learner_refuses_bad_teachers_and_leaves_no_folder(tmp_path, teachers, settings, cause):
    with pytest.raises(InputError, match=cause):
        learner(teachers, **settings, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("other", "ending"), [(EBB, CHOSEN), (FLOOD, UNPROVED)])
def test_patience_starts_when_the_choice_of_teachers_ends(other, ending):
    """The method is given no noise, so it cannot gain."""
    learning, rng = learner([FLOOD, other], method="prsrl", sigma=0), np.random.default_rng(0)
    for _ in range(30):
        episode(learning, rng)
    settled = next(
        at for at, event in learning.events if event.kind == CHOSEN or "stays" in event.reason
    )
    assert any(at == settled and event.kind == ending for at, event in learning.events)
    said = next(at for at, event in learning.events if event.kind == NOT_GAINING)
    assert settled + PATIENCE <= said < settled + PATIENCE + 5
