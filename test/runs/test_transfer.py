"""Runs that start from another run, through the command line."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from graph_harness import ROOT, rows
from recorded_runs import contents, trained
from scripted_raters import named

from prsrl_ros.errors import InputError
from prsrl_ros.runs.transfer_map import conversion
from prsrl_ros.spec import Spec

CART = pytest.importorskip("gym_carts").CART
ENV = CART["env"]
TEACHER = "guided_toys:soft_spring"
TRAIN = f"train gym env:={ENV} failure:=terminated steps:=150 teacher:={TEACHER} seed:=1 out:=run"
REBUILT = "env_args: {names: gap speed draught, scale: 100, motor: -1}\n"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("source") / "run", **CART, teacher=TEACHER, episodes=14)


def told(folder="run"):
    """The last reason for each kind of event."""
    lines = Path(folder, "events.csv").read_text(encoding="utf-8").splitlines()
    return {row["event"]: row["reason"] for row in csv.DictReader(lines)}


def costs(folder="run"):
    return [-float(row["return"]) for row in rows(folder)]


@pytest.mark.parametrize(
    "config",
    [
        "env_args: {speed_weight: 5}",
        "teacher: gym_carts:stiffer",
        f"rating: added\nrating_weight: 0.01\nrater: {named('NearZero')}",
        REBUILT + "teacher: gym_carts:in_cm_and_reversed\ntransfer_map:\n"
        "  state: {gap: 100 * position}\n  action: {action_0: -action_0}",
    ],
    ids=["another reward", "another teacher", "ratings added", "renamed and added"],
)
def test_the_carried_correction_gains_as_soon_as_it_drives_and_is_not_yet_proved(
    prsrl, source, config
):
    Path("new.yaml").write_text(config)
    before, train = (
        contents(source),
        TRAIN.replace(f"teacher:={TEACHER} " * ("teacher" in config), ""),
    )
    status, output = prsrl(f"{train} config:=new.yaml transfer:={source} episodes:=4")
    assert status == 0, output
    assert [row["teacher_share"] for row in rows("run")[:2]] == ["1.0", "1.0"]
    assert costs()[2] < min(costs()[:2]) / 3
    assert "adopted" in told() and "proved" not in told()
    assert contents(source) == before


def test_a_resume_is_exact_and_needs_the_source_no_more_and_a_deployment_tries_nothing(
    prsrl, source
):
    shutil.copytree(source, "old")
    prsrl(f"{TRAIN} transfer:=old episodes:=5 out:=whole")
    prsrl(f"{TRAIN} transfer:=old episodes:=2")
    shutil.rmtree("old")
    assert prsrl("train deploy:=run out:=deployed episodes:=1")[0] == 0
    assert rows("deployed")[0]["teacher_share"] == "1.0"
    assert prsrl("train resume:=run episodes:=5")[0] == 0
    assert rows("run") == rows("whole") and told() == told("whole")


def test_a_wrong_sign_is_noticed_before_it_drives_and_the_run_is_then_a_fresh_one(prsrl, source):
    Path("map.yaml").write_text("action: {action_0: -action_0}")
    prsrl(f"{TRAIN} transfer:={source} transfer_map:=map.yaml episodes:=5")
    prsrl(f"{TRAIN} episodes:=5 out:=fresh")
    assert "this teacher does the opposite" in told()["dropped"]
    assert rows("run") == rows("fresh")


def test_a_harmful_correction_is_withdrawn_within_its_first_episode(prsrl, source):
    Path("elsewhere.yaml").write_text("env_args: {goal: 0.35}")
    prsrl(f"{TRAIN} config:=elsewhere.yaml transfer:={source} episodes:=3")
    assert "without the carried correction: it was withdrawn" in told()["dropped"]
    assert not any(row["failed"] == "1" for row in rows("run"))


@pytest.mark.parametrize(
    "typed",
    [
        "state:\n  gap: 100 * position\n  draught: none\naction:\n  action_0: -action_0\n",
        (
            "transfer_map:\n  state:\n    gap: position*100  # cm\n    draught:\n"
            "  action:\n    action_0: -1 * action_0\n"
        ),
        (
            "\ufeffstate:\r\n  gap: position / 0.01\r\n  draught: None\r\n  speed: speed\r\n"
            "action: {action_0: '- action_0'}\r\n"
        ),
        "state: {gap: 1e2*position, draught: ~}\naction: {action_0: action_0 * -1.0}",
    ],
)
def test_a_mapping_file_means_the_same_however_it_is_typed(prsrl, source, typed):
    Path("new.yaml").write_text(REBUILT)
    Path("map.yaml").write_bytes(typed.encode())
    words = f"config:=new.yaml transfer:={source} transfer_map:=map.yaml episodes:=1 steps:=5"
    status, output = prsrl(f"{TRAIN} {words}")
    assert status == 0, output
    assert (
        "(state: gap is 100 × position, added draught; action: action_0 is -1 × action_0)" in output
    )
    Path("map.yaml").unlink()
    assert prsrl("train resume:=run episodes:=2")[0] == 0


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("state:", "that run has no state gap, draught, and this one no position"),
        ("states: {gap: position}", "did you mean 'state'"),
        ("gap: position", "unknown section of transfer_map 'gap'"),
        ("state: {position: gap}", "unknown state of this run in transfer_map 'position'"),
        ("state: {gap: postion}", "did you mean 'position'"),
        ("state: {gap: position + 1}", "unknown state of that run"),
        ("state: {gap: position * speed}", "must be NAME, -NAME, FACTOR * NAME"),
        ("state: {gap: 100}", "must be NAME, -NAME, FACTOR * NAME"),
        ("state:\n  gap: 0,01 * position", "write decimals with a point"),
        ("state: {gap: position / 0}", "must be from 1e-12 to 1e12"),
        ("state: {gap: position, draught: position}", "uses state position twice"),
        ("state: {gap: position, gap: speed}", "'gap' is repeated"),
        ("state: {gap: none, speed: none, draught: none}", "no state in common"),
        ("state: [gap, position]", "transfer_map.state must be a section"),
        ("state:\n\tgap: position", "is not valid YAML"),
        ("", "holds no settings"),
    ],
)
def test_a_bad_mapping_is_named_and_leaves_no_folder(prsrl, source, typed, cause):
    Path("new.yaml").write_text(REBUILT)
    Path("map.yaml").write_text(typed)
    status, output = prsrl(f"{TRAIN} config:=new.yaml transfer:={source} transfer_map:=map.yaml")
    assert status == 2 and cause in output, output
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("transfer:=nowhere", "cannot transfer from"),
        ("transfer:={source} transfer_map:=nowhere.yaml", "must be a YAML file or a mapping"),
        ("transfer:={source} method:=prsrl", "use method:=guided"),
        (f"transfer:={{source}} rating:=alone rater:={named('silent')}", "use rating:=added"),
        (f"transfer:={{source}} other_teachers:={TEACHER}", "needs a run with one teacher"),
        (f"transfer:={ROOT}/test/runs/format1/prsrl", "only guided learns a correction"),
        (f"transfer:={ROOT}/test/runs/format1/guided", "it is of format 1"),
        ("transfer:=young", "has not learned a correction yet"),
    ],
)
def test_what_cannot_be_carried_is_refused_and_leaves_no_folder(prsrl, source, words, cause):
    if "young" in words:
        prsrl(f"{TRAIN} episodes:=1 out:=young")
    status, output = prsrl(f"{TRAIN} {words.format(source=source)}")
    assert status == 2 and cause in output, output
    assert not Path("run").exists()


def test_another_period_or_unit_is_refused_unless_the_factor_is_given():
    there = Spec.numbered(1, [-1.0], [1.0], 0.1)
    with pytest.raises(InputError, match=r"the period was 0\.1 s and is now 0\.05 s"):
        conversion(there, Spec.numbered(1, [-1.0], [1.0], 0.05), {})
    here = Spec(**vars(there) | {"state_units": ("deg",)})
    with pytest.raises(InputError, match="is now in deg: give the factor"):
        conversion(there, here, {})
    converted, _ = conversion(there, here, {"state": {"state_0": "57.3 * state_0"}})
    np.testing.assert_array_equal(converted.states, [[57.3]])


def test_the_graph_carries_and_rates_as_one_process_does(lab, source):
    (lab.folder / "map.yaml").write_text("state:\n  gap: position\n  draught:\naction:\n")
    settings = CART | {"teacher": TEACHER, "episodes": 4, "env_args": "{names: gap speed draught}"}
    settings |= {"transfer": source, "transfer_map": lab.folder / "map.yaml"}
    settings |= {"rating": "added", "rating_weight": 0.01, "rater": named("NearZero")}
    lab.environment["PYTHONPATH"] = f"{ROOT / 'test'}:{lab.environment.get('PYTHONPATH', ROOT)}"
    run = lab.launch(**settings, out="run")
    expected = trained(lab.folder / "trained", **settings)
    run.succeeds()
    assert rows(lab.folder / "run") == rows(expected)
    assert "adopted" in told(lab.folder / "run")
