"""`prsrl calibrate`, and its ladder."""

import pytest
from graph_harness import rows

from prsrl_ros.settings.resolve import resolve


def test_calibration_gives_a_config_with_the_teachers_step_as_theta(prsrl):
    ones = ",".join("1" * 12)
    prsrl(f"calibrate helicopter method:=prsrl scales:={ones} episodes:=3 steps:=3000 out:=c")
    settings = resolve({"config": "c/calibrated.yaml"})
    assert settings.theta == pytest.approx(0.096, rel=0.05)
    assert 3000 < settings.eta < 50_000
    assert (settings.episodes, settings.out) == (30, "")


def test_the_ladder_stops_at_the_first_failure_and_settles_below_it(prsrl, tmp_path):
    status, output = prsrl("calibrate business method:=prsrl sigma:=1 episodes:=4 out:=c --ladder")
    climbed = sorted(folder for folder in (tmp_path / "c").iterdir() if folder.is_dir())
    failures = [sum(int(row["failed"]) for row in rows(folder)) for folder in climbed]
    assert (status, failures) == (0, [0] * (len(climbed) - 1) + [1]), output
    settings = resolve({"config": "c/calibrated.yaml"})
    assert tmp_path / f"c/sigma-{settings.sigma:g}-k-{settings.k:g}" in climbed[:-1]
