from pathlib import Path

import pytest

from prsrl_ros.errors import InputError
from prsrl_ros.sweeps.plan import Section, plan, read_sweep

FILE = """
plant: helicopter
episodes: 7
sigma: 9e-3
grid: {seed: [0, 1]}
variants:
  step: {method: pisrl, episodes: 9}
  sigmoid:
    method: prsrl
    grid: {k: [1, 6]}
"""


@pytest.fixture
def planned(tmp_path):
    def planned(text, **arguments):
        (tmp_path / "sweep.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        runs = plan(read_sweep(tmp_path / "sweep.yaml"), Section.of(arguments), tmp_path / "out")
        assert {Path(run.settings.out).parent for run in runs} == {tmp_path / "out"}
        return {Path(run.settings.out).name: run.settings for run in runs}

    return planned


def test_each_variant_runs_on_the_shared_grid_and_its_own(planned):
    runs = planned(FILE)
    assert [(name, s.method, s.k, s.episodes, s.seed) for name, s in runs.items()] == [
        ("step_seed=0", "pisrl", 6, 9, 0),
        ("sigmoid_k=1.0_seed=0", "prsrl", 1, 7, 0),
        ("sigmoid_k=6.0_seed=0", "prsrl", 6, 7, 0),
        ("step_seed=1", "pisrl", 6, 9, 1),
        ("sigmoid_k=1.0_seed=1", "prsrl", 1, 7, 1),
        ("sigmoid_k=6.0_seed=1", "prsrl", 6, 7, 1),
    ]


def test_arguments_beat_the_file_and_keep_the_names(planned):
    runs = planned(FILE, episodes="3", k="6", grid={"seed": ["4"]})
    assert {name: settings.episodes for name, settings in runs.items()} == {
        "step_seed=4": 3,
        "sigmoid_k=6.0_seed=4": 3,
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same(planned, encoding):
    assert planned(FILE.replace("\n", "\r\n").encode(encoding)) == planned(FILE)


def test_lists_and_paths_can_be_varied(planned, tmp_path):
    (tmp_path / "mine.py").write_text("def a(state): return [0] * 4\n")
    (tmp_path / "base.yaml").write_text("steps: 11\n")
    runs = planned(
        "config: base.yaml\ngrid: {teacher: ['mine.py:a'], wind: [2009/2, [0.5, -0.5]], "
        "gate: [[step, sigmoid]]}"
    )
    assert [settings.wind for settings in runs.values()] == ["2009/2", "[0.5, -0.5]"]
    for settings in runs.values():
        assert (settings.teacher, settings.steps) == (f"{tmp_path}/mine.py:a", 11)
        assert settings.gate == ("step", "sigmoid")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grid: {sigam: [1]}", "did you mean 'sigma'"),
        ("grid: {k: 6}", "k needs a list"),
        ("grid: {k: []}", "k needs a list"),
        ("grid: [k]", "grid must be a section"),
        ("grid: {k: [6, -1]}", "k must be above 0"),
        ("grid: {k: [6, 6.0]}", "k=6.0_seed=0 comes twice"),
        ("k: 1\ngrid: {k: [6]}", "both fixed and in the grid"),
        ("grid: {method: [prsrl, prsl]}", "method=prsl: unknown method"),
        ("variants: {}", "variants is empty"),
        ("variants: {a: 1}", "a must be a section"),
        ("out: here", "out cannot be set here"),
        ("resume: there", "the same command resumes"),
        ("record: true", "needs the ROS graph"),
        ("plant: hardware", "needs the ROS graph"),
        (f"grid: {{seed: {[*range(999)]}, eta: {[*range(1, 1000)]}}}", "998,001 runs"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named(planned, text, message):
    with pytest.raises(InputError, match=message):
        planned(text)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[2].glob("benchmarks/paper/*.yaml")), ids=lambda p: p.stem
)
def test_the_papers_experiments_can_be_planned_at_its_scale(path, tmp_path):
    runs = plan(read_sweep(path), Section.of({"episodes": 5000, "seed": 9}), tmp_path)
    assert {(run.settings.episodes, run.settings.seed) for run in runs} == {(5000, 9)}
