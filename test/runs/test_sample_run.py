"""The sample is a run folder of the first release. Every later version must still take it.

Never make it again to get these tests to pass: convert the old format where it is read. It is

    prsrl launch helicopter episodes:=9 steps:=150 record:=true

less its report, and with `out` emptied in its settings.
"""

import json
import shutil

import numpy as np
import pytest
from graph_harness import rows
from recorded_runs import SAMPLE, assert_bag_matches_log, contents

import prsrl_ros
from prsrl_ros.cli import main

STATE = [0.0] * 12
ACTION = [0.19025, 0.04532, -0.00001, 0.25335]
EVALUATED = -42.3


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "run")


def test_it_gives_the_action_that_it_always_gave():
    policy = prsrl_ros.load(SAMPLE)
    action, risk = policy.act(STATE)
    assert action == pytest.approx(ACTION, abs=1e-4)
    assert risk < 0.1 and policy.act(np.full(12, 3.0)).risk > 0.99
    assert policy.spec.period_sec == 0.1


def test_it_evaluates_as_it_did(run, capsys):
    before = contents(run)
    assert main(["evaluate", str(run), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["mean_return"] == pytest.approx(EVALUATED, abs=0.05)
    assert result["failures"] == 0 and contents(run) == before


def test_it_has_a_report(run):
    assert main(["report", str(run)]) == 0
    page = (run / "report.html").read_text(encoding="utf-8")
    assert f"in {len(rows(run))} episodes" in page and "Before and after" in page


def test_it_goes_on_learning_and_keeps_its_policy_deployed_meanwhile(run):
    before = rows(run)
    assert main(["train", f"resume:={run}", f"episodes:={len(before) + 5}"]) == 0
    assert rows(run)[:-5] == [row | {"note": ""} for row in before]
    added = rows(run)[-5:]
    assert not any(int(row["failed"]) for row in added)
    assert any(float(row["learner_share"]) for row in added)
    assert prsrl_ros.load(run).act(STATE).action == pytest.approx(ACTION, abs=1e-4)


def test_its_bag_agrees_with_its_log():
    pytest.importorskip("rosbags")
    assert_bag_matches_log(SAMPLE)
