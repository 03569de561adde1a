"""The report, of one run and of many."""

import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
from graph_harness import rows
from recorded_runs import SAMPLE, trained

import prsrl_ros
from prsrl_ros.cli import main
from prsrl_ros.runs.report import comparison, write_report
from prsrl_ros.runs.report.plot import Axis, number
from prsrl_ros.runs.report.sources import read_run

SHORT = {"method": "prsrl", "episodes": 3, "steps": 60}
CRASHING = {"sigma": 0.5, "gate": "none"}
PARTS = ("Learning curve", "Distance and risk", "The known region", "Before and after", "Settings")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self._words = [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self._words).split())
        assert not {"script", "link", "img", "iframe"} & {tag for tag, _ in self.tags}
        assert not any(re.search("nan|inf", own.get("d", "")) for _, own in self.tags)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self._words.append(data)

    def marks(self, style):
        return [own["d"] for _, own in self.tags if own.get("class") == style and "d" in own]


def test_every_run_ends_in_a_page_with_its_figures(tmp_path):
    log = rows(trained(tmp_path, **SHORT))
    page = Page(tmp_path / "report.html")
    assert all(part in page.text for part in PARTS)
    learners = np.mean([float(row["return"]) for row in log[1:]])
    assert f"Return {number(learners)} mean of the learner's last 2" in page.text
    assert f"The teacher alone {number(float(log[0]['return']))}" in page.text
    assert "Failures 0 in 3 episodes" in page.text and "Plant time 18 s" in page.text


def test_each_failure_is_shown_and_a_crash_is_no_result(tmp_path):
    log = rows(trained(tmp_path, **SHORT | CRASHING))
    page = Page(tmp_path / "report.html")
    for row in log[1:]:
        assert f"Episode {row['episode']}, after {int(row['steps']) / 10:g} s" in page.text
    assert "Return – not all of the last 2 survived" in page.text
    assert page.marks("line failure")[0].count("M") == 2 and page.marks("line failure dashed")


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "teacher", "episodes": 1, "steps": 1},
        {"method": "evolution", "episodes": 4, "steps": 100},
        {"method": "guided", "plant": "business", "episodes": 3},
        {"method": "prsrl", "episodes": 130, "steps": 2, "gate": "confidence"},
    ],
)
def test_unusual_runs_have_a_page_too(tmp_path, settings):
    trained(tmp_path, **settings)
    assert f"in {settings['episodes']} episode" in Page(tmp_path / "report.html").text


def test_a_python_learner_leaves_a_page(tmp_path):
    bounds = {"state_size": 1, "action_low": [-1], "action_high": [1]}
    learner = prsrl_ros.Learner(lambda state: -state, **bounds, out=tmp_path)
    learner.start([0.5])
    learner.finish([0.4], -1.0, failed=False)
    learner.close()
    assert "The teacher alone −1" in Page(tmp_path / "report.html").text


def test_a_bag_alone_gives_the_figures_of_its_run(tmp_path):
    pytest.importorskip("mcap")
    pytest.importorskip("rosbags")
    bag = shutil.copytree(SAMPLE / "bag", tmp_path / "flight")
    assert main(["report", str(bag)]) == 0
    write_report([SAMPLE], tmp_path / "folder.html")
    alone, whole = Page(tmp_path / "flight.html"), Page(tmp_path / "folder.html")
    assert all(part in alone.text for part in PARTS)
    for style in ("line learner bold", "line teacher", "line known bold", "dots teacher large"):
        assert alone.marks(style) == whole.marks(style) != []


def test_users_text_stays_text(tmp_path):
    name = "<img src=x onerror=alert(1)>\"'{{ 7 * 7 }}&amp;"
    (tmp_path / f"{name}.py").write_text("from prsrl_ros.plants import helicopter_teacher as f")
    odd = trained(tmp_path / name, **SHORT, teacher=f"{tmp_path / name}.py:f")
    assert Page(odd / "report.html").text.count(name) == 3  # the title, the heading, the teacher
    scheme = trained(tmp_path / "javascript:alert(1)", **SHORT)
    write_report([odd, scheme], tmp_path / "both.html")
    page = Page(tmp_path / "both.html")
    assert name in page.text
    links = [own["href"] for tag, own in page.tags if tag == "a"]
    assert len(links) == 2 and all(re.fullmatch(r"[\w%]+/report.html", link) for link in links)


def test_a_comparison_pools_seeds_and_ranks_failures_last(tmp_path):
    folders = [
        trained(tmp_path / f"{name}{seed}", **SHORT | settings, seed=seed)
        for name, settings in {"wild": CRASHING, "calm": {}, "firm": {"plant": "business"}}.items()
        for seed in range(2)
    ]
    runs = [read_run(folder, folder.name, in_detail=False) for folder in folders]
    plants = comparison.by_plant(runs)
    calm, wild = plants["helicopter"]
    assert (calm.differences, wild.differences) == ("sigma:=0.009", "gate:=none sigma:=0.5")
    returns = [float(row["return"]) for folder in folders[2:4] for row in rows(folder)[1:]]
    assert calm.result.mean == pytest.approx(np.mean(returns))
    assert (wild.result, wild.failed_late, wild.failures) == (None, 2, 4)
    assert sorted(group.name for group in plants["business"]) == ["firm0", "firm1"]

    assert main(["report", *map(str, folders), f"out:={tmp_path}/all.html"]) == 0
    text = Page(tmp_path / "all.html").text
    assert "4 runs on helicopter" in text and "2 runs on business" in text and "2 failed" in text


def test_what_is_no_run_is_refused(tmp_path, capsys):
    assert main(["report", str(tmp_path)]) == 2
    assert "neither a run folder nor a bag" in capsys.readouterr().err
    assert main(["report", str(SAMPLE), f"out:={tmp_path}/episodes.csv"]) == 2
    assert not list(tmp_path.iterdir())


def test_an_axis_holds_its_values_and_has_ticks_among_them():
    rng = np.random.default_rng(0)
    for _ in range(500):
        values = (
            rng.choice([-1, 1]) * 10 ** rng.uniform(-9, 9) * rng.lognormal(0, 2, rng.integers(1, 4))
        )
        values[0] *= rng.choice([-1, 0, 1, 1])
        axis = Axis(values, may_be_log=True)
        shares, ticks = axis.share(values), axis.share(axis.ticks(6))
        assert ((shares > 0) & (shares < 1)).all()
        assert 2 <= len(set(ticks)) == len(ticks) <= 14
