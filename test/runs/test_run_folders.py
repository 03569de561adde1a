"""What a run may do to a folder, and what a folder may have a run do."""

import os
import shutil
import stat
import sys

import pytest
from cart import cart_settings
from graph_harness import rows, words
from recorded_runs import contents, trained

from prsrl_ros.cli import main
from prsrl_ros.errors import InputError
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.runs.lifecycle import open_run
from prsrl_ros.settings.resolve import resolve

SHORT = {"method": "prsrl", "episodes": 1, "steps": 20}
TEACHER = "open('RAN', 'w').close()\nfrom prsrl_ros.plants import helicopter_teacher as f\n"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("original") / "run", **SHORT)


@pytest.fixture
def run(original, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [place for place in sys.path if place])
    return shutil.copytree(original, tmp_path / "run")


@pytest.mark.parametrize(
    "reference",
    [
        "{run}/teacher/their.py:f",
        "/gone/their.py:f",
        "teacher/their.py:f",
        "../their.py:f",
        "/proc/self/cwd/their.py:f",
        "their:f",
        "run.teacher.their:f",
        "os:system",
    ],
)
def test_someone_elses_folder_runs_no_code_unless_it_is_named(run, reference, capsys):
    (run / "teacher").mkdir()
    for folder in (run / "teacher", run.parent):
        (folder / "their.py").write_text(TEACHER)
    saved = (run / "settings.yaml").read_text()
    named = f"teacher: '{reference.format(run=run)}'"
    (run / "settings.yaml").write_text(saved.replace("teacher: baseline", named))
    for command in ("evaluate run", "train deploy:=run", "train resume:=run episodes:=2"):
        assert main(command.split()) == 2
        assert "name it yourself: teacher:=" in capsys.readouterr().err
    assert main(["report", "run"]) == 0
    assert sorted(path.name for path in run.parent.iterdir()) == ["run", "their.py"]
    assert main(["evaluate", "run", "teacher:=run/teacher/their.py:f"]) == 0
    assert (run.parent / "RAN").exists()


def test_a_module_in_the_working_directory_serves_the_run_that_was_made_there(run):
    (run.parent / "own_teacher.py").write_text(TEACHER)
    assert main(["train", *words(**SHORT, teacher="own_teacher:f", out="mine")]) == 0
    sys.path.remove(str(run.parent))
    del sys.modules["own_teacher"]
    assert main(["train", "resume:=mine", "episodes:=2"]) == 0


@pytest.mark.parametrize(
    "name",
    ["report.html", "episodes.csv", "checkpoint.npz", "settings.yaml", "bag", "teacher/mine.py"],
)
@pytest.mark.parametrize("how", [words(**SHORT), ["resume:=run", "episodes:=2"]])
def test_no_file_of_the_users_is_replaced(run, name, how, capsys):
    (run.parent / "mine.py").write_text(TEACHER)
    results = run.parent / "results"
    (results / name).parent.mkdir(parents=True)
    (results / name).write_text("my own")
    assert main(["train", *how, "teacher:=mine.py:f", "out:=results"]) == 2
    assert str(results / name) in capsys.readouterr().err
    assert [path.read_text() for path in results.rglob("*") if path.is_file()] == ["my own"]


def test_a_report_replaces_only_a_report(run):
    (run.parent / "page.html").write_text("my own")
    assert main(["report", "run", "out:=page.html"]) == 2
    (run.parent / "page.html").rename(run.parent / "report.html")
    assert main(["sweep", "helicopter", *words(**SHORT, out=".")]) == 2
    assert (run.parent / "report.html").read_text() == "my own"
    assert main(["report", "run"]) == 0


def test_a_read_only_run_goes_on_in_a_copy(run, monkeypatch, capsys):
    for path in (run, *run.rglob("*")):
        path.chmod(0o555)
    monkeypatch.setattr(os, "access", lambda path, _: path.stat().st_mode & stat.S_IWUSR)  # as root
    assert main(["train", "resume:=run", "episodes:=2"]) == 2
    assert "read-only: go on in a copy" in capsys.readouterr().err
    assert main(["train", "resume:=run", "episodes:=2", "out:=copy"]) == 0
    copy = run.with_name("copy")
    assert len(rows(copy)) == 2
    assert all(path.stat().st_mode & stat.S_IWUSR for path in (copy, *copy.rglob("*")))


@pytest.mark.parametrize(
    "settings",
    [
        SHORT,
        SHORT | {"out": "new/er/run"},
        SHORT | {"out": "."},
        {"resume": "run", "episodes": 2},
        {"resume": "run", "episodes": 2, "out": "copy"},
    ],
)
def test_a_run_that_is_refused_late_leaves_things_as_they_were(run, settings):
    before = contents(run), sorted(run.parent.iterdir())
    with pytest.raises(InputError, match="late"), open_run(make_problem(resolve(settings))):
        raise InputError("late")
    assert (contents(run), sorted(run.parent.iterdir())) == before


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("evaluate run alpha:=0.9", "alpha would have no effect on run: it counts while prsrl"),
        ("evaluate run gamma:=0.5", "while a run learns"),
        ("evaluate run horizon:=9", "while guided learns"),
        ("evaluate run tail:=0.5", "with criterion value_at_risk"),
        ("evaluate run out:=other", "evaluate writes nothing"),
        ("evaluate run record:=true", "record needs the ROS graph"),
        ("evaluate run realtime:=true", "realtime needs the ROS graph"),
        ("evaluate run deploy:=other", "takes no deploy"),
        ("train deploy:=run recordings:=run", "was made with recordings unset"),
        ("train resume:=run episodes:=2 population:=9", "while evolution learns"),
        ("train resume:=run episodes:=2 ask_share:=0.9", "with gate uniform"),
        ("train resume:=run episodes:=2 clone_episodes:=9", "made with clone_episodes 3"),
        ("train resume:=run episodes:=2 env:=Pendulum-v1", "with plant gym"),
        ("train resume:=run episodes:=2 namespace:=a", "namespace needs the ROS graph"),
        ("launch resume:=run episodes:=2 rate_hz:=5", "in real time"),
        ("launch resume:=run episodes:=2 record_topics:=a", "with record:=true"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(run, command, complaint, capsys):
    before = contents(run)
    assert main(command.split()) == 2
    assert complaint in capsys.readouterr().err
    assert contents(run) == before and list(run.parent.iterdir()) == [run]


def test_a_setting_that_is_accepted_is_applied(run):
    changes = ["", "seed:=1", "gate:=uniform", "gate:=uniform ask_share:=0.9"]
    changes += ["teacher:=poor", "tolerance:=9", f"soft_high:={[0.01] * 12}".replace(" ", "")]
    logs = set()
    for index, change in enumerate(changes):
        assert main(["train", "resume:=run", "episodes:=8", f"out:={index}", *change.split()]) == 0
        logs.add((run.with_name(str(index)) / "episodes.csv").read_text())
    assert len(logs) == len(changes)


def test_a_robots_scales_are_fixed_like_the_setting(tmp_path):
    def scaled(scale, **settings):
        edit = ("unit: m", f"scale: {scale}, unit: m")
        return resolve(cart_settings(tmp_path, edit, **settings))

    with open_run(make_problem(scaled(0.5, out=tmp_path / "run"))):
        pass
    scaled("5e-1", resume=tmp_path / "run")
    with pytest.raises(InputError, match="other scales in robot.state"):
        scaled(2, resume=tmp_path / "run")
