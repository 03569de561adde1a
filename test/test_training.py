"""The loop in one process, through the command line."""

import json

import numpy as np
import pytest
import yaml
from graph_harness import rows
from odd_teachers import named


def test_a_run_saves_its_effective_settings_and_can_be_evaluated(prsrl, tmp_path):
    (tmp_path / "p.yaml").write_text("k: 2\nsteps: 50\n")
    assert prsrl("train helicopter config:=p.yaml k:=3 episodes:=3 out:=a")[0] == 0
    saved = yaml.safe_load((tmp_path / "a/settings.yaml").read_text())["/**"]["ros__parameters"]
    assert (saved["k"], saved["steps"], saved["method"]) == (3, 50, "guided")
    result = json.loads(prsrl("evaluate a episodes:=2 --json")[1])
    assert result["mean_return"] == pytest.approx(np.mean(result["returns"]))
    assert (result["failures"], result["episodes"]) == (0, 2)


@pytest.mark.parametrize("method", ["guided", "prsrl", "pisrl", "teacher"])
def test_a_seed_fixes_the_run(prsrl, method):
    for out, seed in (("a", 1), ("b", 1), ("c", 2)):
        prsrl(f"train business method:={method} episodes:=4 steps:=20 seed:={seed} out:={out}")
    assert rows("a") == rows("b") != rows("c")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train helicopter sigam:=1", "did you mean 'sigma'?"),
        ("train helicopter sigma=1", "name:=value"),
        ("train helicopter wind:=2010/1", "wind"),
        ("train helicopter record:=true", "use 'prsrl launch'"),
        ("train business teacher:=poor", "has no teacher 'poor'"),
        ("train business teacher:=basline", "did you mean 'baseline'?"),
        ("train gym", "needs env:=ID"),
        ("evaluate nowhere", "is not a run folder"),
        ("check missing.yaml", "cannot read missing.yaml"),
        ("calibrate helicopter gate:=sigmod", "did you mean 'sigmoid'?"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing_behind(prsrl, tmp_path, line, cause):
    status, output = prsrl(line)
    assert status == 2
    assert cause in output
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("teacher", "cause"),
    [
        ("nan", "'elevator' in the teacher's action is nan"),
        ("huge", "'rudder' in the teacher's action is 1e+09"),
        ("short", "teacher's action"),
        ("raising", "out of order"),
    ],
)
def test_a_broken_teacher_ends_the_run_and_nothing_is_stored(prsrl, teacher, cause):
    status, output = prsrl(f"train helicopter teacher:={named(teacher)} out:=a")
    assert status == 1
    assert cause in output
    assert rows("a") == []


def test_failures_are_counted_once_each_also_on_the_last_step(prsrl):
    crashing = f"train helicopter method:=teacher teacher:={named('crashing')} episodes:=1"
    prsrl(f"{crashing} out:=early")
    steps = int(rows("early")[0]["steps"])
    prsrl(f"{crashing} steps:={steps} out:=last")
    prsrl(f"{crashing} steps:={steps - 1} out:=survived")
    assert [rows(out)[0]["failed"] for out in ("survived", "early", "last")] == ["0", "1", "1"]
