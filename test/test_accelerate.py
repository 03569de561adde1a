import subprocess
import sys

import pytest

from prsrl_ros.runs.folder import RunFolder

PRSRL = "import sys; from prsrl_ros.cli import main; sys.exit(main())"
STARTS = {"fast": PRSRL, "plain": f"import sys; sys.modules['numba'] = None; {PRSRL}"}


def test_a_seed_gives_the_same_episodes_without_numba(tmp_path):
    pytest.importorskip("numba")
    words = ["train", "helicopter", "method:=prsrl", "episodes:=5", "steps:=300", "eta:=400"]
    for name, start in STARTS.items():
        command = [sys.executable, "-c", start, *words, f"out:={tmp_path / name}"]
        subprocess.run(command, check=True, timeout=200)
    fast, plain = (RunFolder(tmp_path / name).rows() for name in STARTS)
    assert plain == fast
    assert sum(row.learner_share for row in fast) > 0.5
