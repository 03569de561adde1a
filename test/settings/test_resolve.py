"""One value by every route, and one clear error for each likely mistake."""

import random
import re

import pytest

from prsrl_ros.errors import InputError
from prsrl_ros.settings import DECLARED
from prsrl_ros.settings.files import MAX_FILE_BYTES, parameter_file
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.share import share_path

SECTION = "/**:\n  ros__parameters:\n"
DOUBLING = "- &a0 1\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.fixture
def from_file(tmp_path):
    def read(text, **arguments):
        path = tmp_path / "params.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return resolve({"config": path, **arguments})

    return read


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("sigma", "9e-3", 0.009),
        ("sigma", "auto", None),
        ("k", "6", 6.0),
        ("eta", "5e4", 50_000),
        ("seed", "010", 10),
        ("record", "Yes", True),
        ("stop_command", "[0, 0, 1, 2e-1]", (0.0, 0.0, 1.0, 0.2)),
        ("soft_low", "[-.inf, -inf, 3]", (-float("inf"), -float("inf"), 3.0)),
        ("wind", "[1, 2]", "[1, 2]"),
        ("method", "PRSRL", "prsrl"),
        ("teacher", "Topic:/Pid", "topic:/Pid"),
    ],
)
def test_a_value_is_the_same_as_an_argument_and_in_a_file(from_file, name, typed, value):
    for settings in (resolve({name: typed}), from_file(f"{SECTION}    {name}: {typed}\n")):
        assert getattr(settings, name) == value
        assert type(getattr(settings, name)) is type(value)


def test_an_argument_beats_a_nodes_section_which_beats_a_wildcard(from_file):
    text = (
        f"{SECTION}    k: 1\n    theta: 1\n    seed: 1\n"
        "/lab/learner:\n  ros__parameters:\n    k: 2\n    theta: 2\n"
        "/other/learner:\n  ros__parameters:\n    seed: 9\n"
        "/lab/camera:\n  ros__parameters:\n    exposure: 9\n"
    )
    settings = from_file(text, namespace="/lab", k=3)
    assert (settings.k, settings.theta, settings.seed, settings.eta) == (3, 2, 1, 49735)


def test_a_section_for_one_method_counts_only_for_that_method(from_file):
    text = "eta: 7\nper_method:\n  prsrl: {eta: 8}\n"
    assert from_file(text, method="guided").eta == 7
    assert from_file(text, method="prsrl").eta == 8
    assert from_file(text, method="prsrl", eta=9).eta == 9


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_alike(from_file, encoding):
    text = f"# Größe\n\n{SECTION}    k: 3\n\n".replace("\n", "\r\n")
    assert from_file(text.encode(encoding)).k == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sigam: 1", "unknown setting 'sigam'; did you mean 'sigma'?"),
        ("Sigma: 1", "did you mean 'sigma'?"),
        ("sigma: 0,009", "write decimals with a point"),
        ("sigma: 2", "sigma must be at least 0 and at most 1, not 2.0"),
        ("k: .nan", "k must be a number"),
        ("k: .inf", "k must be finite"),
        ("episodes: 2.5", "episodes must be a whole number"),
        ("record: maybe", "record must be true or false"),
        ("k: 1\nk: 2", "'k' is repeated"),
        ("armed: true", "armed can only be an argument"),
        ("namespace: my-robot", "must be letters, digits and _"),
        ("use_sim_time: true", "use_sim_time is for hardware"),
        ("", "holds no settings"),
        ("k: [1", "is not valid YAML"),
        ("k: !!python/object/apply:os.getcwd []", "is not valid YAML"),
        ("/**:\n  ros_parameters:\n    k: 1", "expected 'ros__parameters:'"),
        ("lerner:\n  ros__parameters:\n    k: 1", "did you mean 'learner'?"),
        ("/lab/learner:\n  ros__parameters:\n    k: 1", "no section for namespace '/'"),
        ("plant: {ros__parameters: {k: 1}}\nlearner: {ros__parameters: {k: 2}}", "two values"),
        ("#" * MAX_FILE_BYTES + "\nk: 1", "is larger than"),
        ("robot: &a {inputs: *a}", "refers to itself"),
        (DOUBLING, "too many values"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_refused_with_its_cause(from_file, text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        from_file(text)


@pytest.mark.parametrize("seed", range(20))
def test_saved_settings_read_back_the_same(from_file, seed):
    rng = random.Random(seed)
    settings = resolve(
        {
            "plant": rng.choice(["helicopter", "business"]),
            "sigma": rng.choice(["auto", 10 ** rng.uniform(-12, 0)]),
            "k": 10 ** rng.uniform(-5, 20),
            "seed": rng.getrandbits(63),
            "gate": rng.sample(["step", "sigmoid", "none"], rng.randint(0, 3)),
            "wind": rng.choice(["none", "2008/4", "[1, -2.5]"]),
            "namespace": rng.choice(["", "no", "a/b"]),
            "out": rng.choice(["1e3", "off", "a: b #c", "ü/$HOME", "007"]),
        }
    )
    assert from_file(parameter_file(settings)).changed(config="") == settings


def test_every_default_is_legal():
    for declaration in DECLARED.values():
        assert declaration.parse(declaration.default) == declaration.default
    for path in share_path("config").glob("*.yaml"):
        assert resolve({"plant": path.stem}).plant == path.stem


def test_a_recordings_name_may_hold_commas_and_brackets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ("logs, May", "[old] a.csv", "bag (1)", "logs")
    for name in names:
        (tmp_path / name).touch()
    for written in (",".join(names), f"[{', '.join(names)}]", list(names)):
        assert resolve({"recordings": written}).recordings == names
    assert [resolve({"recordings": name}).recordings for name in names] == [(n,) for n in names]
    assert resolve({"recordings": "[a.csv, 'b.csv']"}).recordings == ("a.csv", "b.csv")
