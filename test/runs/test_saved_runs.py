"""Resuming, refusing, evaluating and loading a run folder."""

import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
from cart import cart_settings, drive
from graph_harness import rows, words
from recorded_runs import contents, trained

import prsrl_ros
from prsrl_ros.cli import main
from prsrl_ros.errors import InputError
from prsrl_ros.learning.methods import METHODS
from prsrl_ros.plants import Helicopter, helicopter_teacher
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.runs.array_tree import write_tree
from prsrl_ros.runs.checkpoint import read_checkpoint
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.runs.lifecycle import starting_point
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import train

SHORT = {"method": "prsrl", "episodes": 3, "steps": 60}
TEACHER = "from prsrl_ros.plants import helicopter_teacher as hover\n"


def resumed(folder, **settings):
    return train(resolve({"resume": folder, **settings})).path


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("original") / "run", **SHORT)


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original, tmp_path / "run")


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("learned") / "run", method="guided", episodes=18)


@pytest.mark.parametrize(
    "settings",
    [
        *({"method": method, "steps": 150} for method in METHODS),
        {"method": "guided", "plant": "business"},
        {"method": "prsrl", "steps": 60, "eta": 80, "gate": "sigmoid,confidence,lookahead"},
        {"method": "prsrl", "steps": 100, "sigma": 0.3, "gate": "none"},  # which crashes
    ],
    ids=lambda settings: "-".join(map(str, settings.values())),
)
def test_ten_episodes_and_ten_more_are_the_same_as_twenty(tmp_path, settings):
    whole = trained(tmp_path / "whole", **settings, episodes=20, seed=5)
    parts = resumed(trained(tmp_path / "parts", **settings, episodes=10, seed=5), episodes=20)
    assert len(rows(whole)) == 20
    assert (parts / "episodes.csv").read_bytes() == (whole / "episodes.csv").read_bytes()
    found, expected = (read_checkpoint(folder / "checkpoint.npz") for folder in (parts, whole))
    np.testing.assert_equal(found, expected)


def test_the_failure_count_survives_a_resume(tmp_path):
    crashing = {"method": "prsrl", "steps": 100, "sigma": 0.5, "gate": "none"}
    folder = trained(tmp_path / "run", **crashing, episodes=3)
    assert [row["failed"] for row in rows(folder)] == ["0", "1", "1"]
    assert main(["train", *words(resume=folder, episodes=9, max_failures=3)]) == 1
    assert len(rows(folder)) == 4


def test_a_resume_into_another_folder_leaves_the_first_alone(run, tmp_path):
    before = contents(run)
    branch = resumed(run, episodes=4, out=tmp_path / "branch")
    assert contents(run) == before
    assert rows(branch)[:3] == rows(run) and len(rows(branch)) == 4


def test_a_run_goes_on_elsewhere_with_its_copy_of_the_teacher_once_that_is_named(tmp_path):
    (tmp_path / "mine.py").write_text(TEACHER)
    settings = SHORT | {"teacher": f"{tmp_path}/mine.py:hover"}
    whole = trained(tmp_path / "whole", **settings | {"episodes": 5})
    moved = trained(tmp_path / "run", **settings).rename(tmp_path / "else where")
    resumed(moved, episodes=4)
    (tmp_path / "mine.py").unlink()
    copy = f"{moved}/teacher/mine.py:hover"
    with pytest.raises(InputError, match=f"name it yourself: teacher:={copy}"):
        resumed(moved, episodes=5)
    assert prsrl_ros.load(moved).spec == Helicopter.spec
    assert rows(resumed(moved, episodes=5, teacher=copy)) == rows(whole)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("log", ["missing", "cut", "behind"])
def test_the_log_is_made_again_from_the_checkpoint(run, original, log):
    text = (run / "episodes.csv").read_text()
    (run / "episodes.csv").unlink()
    if log != "missing":
        kept = text[:-9] if log == "cut" else "".join(text.splitlines(keepends=True)[:-1])
        (run / "episodes.csv").write_text(kept)
    assert rows(resumed(run, episodes=4))[:3] == rows(original)


def _changed(path, change):
    tree = read_checkpoint(path)
    change(tree)
    with path.open("wb") as stream:
        write_tree(stream, tree)


def _narrower(path):
    def change(tree):
        cases = tree["knowledge"]["policy"]["cases"]
        cases["states"] = cases["states"][:, :-1]

    _changed(path, change)


def _flipped(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 3] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_bytes(b""), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "is damaged"),
        (lambda path: path.write_bytes(pickle.dumps({"format": 1})), "is damaged"),
        (_flipped, "is damaged"),
        (_narrower, "is damaged"),
        (lambda path: _changed(path, lambda t: t.update(log=t["log"][:, 1:])), "is damaged"),
        (lambda path: _changed(path, lambda t: t.update(format=99)), "or later"),
        (lambda path: _changed(path, lambda t: t.update(log=t["log"][:1])), "ends at episode 1"),
    ],
)
def test_a_bad_checkpoint_is_refused_and_nothing_is_replaced(run, damage, message, capsys):
    damage(run / "checkpoint.npz")
    before = contents(run)
    assert main(["train", f"resume:={run}", "episodes:=5"]) == 2
    assert message in capsys.readouterr().err
    assert contents(run) == before


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"episodes": 3}, "is finished"),
        ({"episodes": 5, "method": "guided"}, "made with method prsrl, not guided"),
        ({"episodes": 5, "wind": "2009/2"}, "made with wind 2009/1, not 2009/2"),
    ],
)
def test_a_resume_that_makes_no_sense_is_refused(run, settings, message):
    with pytest.raises(InputError, match=message):
        resumed(run, **settings)


def test_a_run_is_never_written_over_or_shared(run):
    before = contents(run)
    with pytest.raises(InputError, match="already holds a run"):
        trained(run, **SHORT)
    with RunFolder(run).locked(), pytest.raises(InputError, match="another run is using"):
        resumed(run, episodes=5)
    assert contents(run) == before


@pytest.mark.parametrize(
    ("edit", "difference"),
    [
        (("odom.y", "odom.z"), "state.speed was .*y.* and is now .*z"),
        (("unit: m/s", "unit: km/h"), "state_units was .*m/s.* and is now .*km/h"),
        (("rate_hz: 10", "rate_hz: 20"), "period_sec was 0.1 and is now 0.05"),
        (("  speed:", "  pace:"), "state_names was .*speed.* and is now .*pace"),
        (("linear.x", "angular.z"), "action.force was linear.x .* and is now angular.z"),
        (("bounds: 4000", "bounds: 3000"), "action_high was .4000"),
    ],
)
@pytest.mark.parametrize("use", ["resume", "deploy"])
def test_another_mapping_of_the_same_size_is_refused(tmp_path, use, edit, difference):
    np.savetxt(tmp_path / "a.csv", drive(30), delimiter=",", header="position,speed,force")
    derived = cart_settings(tmp_path, recordings=tmp_path / "a.csv", out=tmp_path / "run")
    assert main(["derive", *words(**derived)]) == 0

    other = cart_settings(tmp_path, edit, **{use: tmp_path / "run"})
    with pytest.raises(InputError, match=f"made for another set-up: .*{difference}"):
        starting_point(make_problem(resolve(other)))


def test_an_evaluation_gives_the_return_of_the_proof_and_changes_nothing(learned, capsys):
    before = contents(learned)
    assert main(["evaluate", str(learned), "episodes:=3", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    record = read_checkpoint(learned / "checkpoint.npz")["knowledge"]["standing"]["deployed"][
        "record"
    ]
    assert result["mean_return"] == pytest.approx(record[-1]["total"], rel=0.5)
    assert result["mean_return"] > float(rows(learned)[0]["return"]) / 5
    assert result["failures"] == 0 and result["teacher_share"] < 0.5
    assert contents(learned) == before


def test_a_loaded_policy_hovers_and_knows_what_it_has_not_seen(learned):
    policy, plant = prsrl_ros.load(learned), Helicopter(steps=600)
    state, total = plant.reset(seed=1)[0], 0.0
    for _ in range(600):
        action, _ = policy.act(state, advice=helicopter_teacher(state))
        state, reward, failed, *_ = plant.step(action)
        total += reward
        assert not failed
    assert total > float(rows(learned)[0]["return"]) / 5
    action, risk = policy.act(np.full(12, 3.0), advice=[0.1] * 4)
    assert risk == 1 and action.tolist() == [0.1] * 4
    with pytest.raises(InputError, match="advice="):
        policy.act(state)
    with pytest.raises(InputError, match="position_down"):
        policy.act([0] * 5 + [np.nan] + [0] * 6)


def test_loading_needs_no_ros_and_runs_none_of_the_users_code(tmp_path):
    (tmp_path / "mine.py").write_text(TEACHER)
    folder = trained(tmp_path / "run", **SHORT, teacher=f"{tmp_path}/mine.py:hover")
    (tmp_path / "mine.py").write_text("raise SystemExit(3)")
    code = (
        "import sys; sys.modules['rclpy'] = sys.modules['prsrl_interfaces'] = None\n"
        "import prsrl_ros; print(prsrl_ros.load(sys.argv[1]).act([0] * 12).action.tolist())"
    )
    action = json.loads(subprocess.check_output([sys.executable, "-c", code, folder]))
    assert action == pytest.approx(helicopter_teacher(np.zeros(12)), abs=0.05)
