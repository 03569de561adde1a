import signal
import subprocess
import sys

import pytest
from graph_harness import wait_until

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.sweeps import runner
from prsrl_ros.sweeps.job import carry_out
from prsrl_ros.sweeps.plan import Section, plan
from prsrl_ros.sweeps.runner import sweep
from prsrl_ros.training import episodes

SMALL = {"plant": "business", "method": "prsrl", "episodes": 3, "steps": 8}


def planned(out, grid=None, **changes):
    grid = grid or {"k": [1, 6], "seed": [0, 1]}
    return plan({"": Section(SMALL)}, Section.of({"grid": grid, **changes}), out)


def assert_same_as_alone(runs):
    for run in runs:
        *_, alone = episodes(make_problem(run.settings))
        assert RunFolder.of(run.settings).rows() == alone.rows


def test_a_sweep_ends_in_one_report_and_can_grow(tmp_path):
    said = []
    page = sweep(planned(tmp_path), tmp_path, jobs=1, say=said.append)
    assert "k=1.0" in page.read_text() and "k=6.0" in page.read_text()
    assert "runs 4/4  episodes 12/12  failures 0" in said
    assert said[-1].count("(n = 2)") == 2
    shares = [
        row.teacher_share
        for seed in (0, 1)
        for row in RunFolder(tmp_path / f"k=1.0_seed={seed}").rows()
    ]
    assert said[-1].splitlines()[1].split()[:3] == ["k=1.0", "0", f"{sum(shares) / 6:.1%}"]

    checkpoint = tmp_path / "k=1.0_seed=0" / "checkpoint.npz"
    written = checkpoint.stat().st_mtime_ns
    sweep(planned(tmp_path, {"k": [1], "seed": [0, 2]}), tmp_path, jobs=1)
    assert checkpoint.stat().st_mtime_ns == written

    longer = planned(tmp_path, episodes=5)
    sweep(longer, tmp_path, jobs=1)
    assert_same_as_alone(longer)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"eta": 9}, "eta was .* and is now 9"), ({"episodes": 2}, "3 episodes")],
)
def test_a_folder_with_other_runs_is_refused(tmp_path, change, message):
    sweep(planned(tmp_path, {"k": [1]}), tmp_path, jobs=1)
    with pytest.raises(InputError, match=message):
        sweep(planned(tmp_path, {"k": [6, 1]}, **change), tmp_path, jobs=1)
    assert not (tmp_path / "k=6.0_seed=0").exists()


def test_a_run_killed_before_its_last_line_was_logged_is_completed(tmp_path):
    runs = planned(tmp_path, {"seed": [0]})
    sweep(runs, tmp_path, jobs=1)
    log = RunFolder.of(runs[0].settings).log
    log.write_bytes(log.read_bytes()[:-9])
    sweep(runs, tmp_path, jobs=1)
    assert_same_as_alone(runs)


def test_a_broken_run_is_named_and_the_others_finish(tmp_path):
    (tmp_path / "t.py").write_text("def broken(state): return 1 / 0\n")
    runs = planned(tmp_path, {"teacher": [f"{tmp_path}/t.py:broken", "baseline"]})
    with pytest.raises(RunError, match=r"(?s)1 of 2 runs.*broken.*ZeroDivisionError"):
        sweep(runs, tmp_path, jobs=1)
    assert_same_as_alone(runs[1:])


def test_stopping_at_max_failures_is_a_result(tmp_path):
    runs = planned(tmp_path, {"sigma": [1]}, max_failures=1, episodes=50, steps=52)
    assert sweep(runs, tmp_path, jobs=1).exists()
    assert RunFolder.of(runs[0].settings).rows()[-1].failed


def test_a_worker_that_cannot_see_the_sweep_writes_nothing(tmp_path):
    problem = carry_out(planned(tmp_path)[0].settings, tmp_path / "token")
    assert "must share the sweep's folder" in problem
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_command_resumes_exactly(tmp_path, interruption):
    changes = {"episodes": 40, "steps": 26}
    words = [f"{name}:={value}" for name, value in (SMALL | changes | {"out": tmp_path}).items()]
    main = "import sys; from prsrl_ros.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", main, "sweep", "business", *words]
    command += ["--vary", "k", "1", "6", "--seeds", "2", "--jobs", "2"]
    runs = planned(tmp_path, **changes)

    with (tmp_path / "errors").open("w") as errors:
        first = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
    wait_until(lambda: first.poll() is not None or RunFolder.of(runs[0].settings).rows(), "a row")
    first.send_signal(interruption)
    assert first.wait(60) in (130, -signal.SIGKILL)
    assert not (tmp_path / "report.html").exists()

    subprocess.run(command, check=True, timeout=200)
    assert "Traceback" not in (tmp_path / "errors").read_text()
    assert (tmp_path / "report.html").exists()
    assert_same_as_alone(runs)


def test_a_dask_cluster_gives_the_same_runs(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    runs = planned(tmp_path)
    with distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
    ) as cluster:
        address = cluster.scheduler_address
        assert sweep(runs, tmp_path, scheduler=address).exists()
        assert cluster.scheduler.n_tasks >= len(runs)
    assert_same_as_alone(runs)

    monkeypatch.setattr(runner, "_CONNECT_SEC", 0.2)
    with pytest.raises(InputError, match="cannot reach the Dask scheduler"):
        sweep(runs, tmp_path, scheduler=address)
