"""The terminal, events.csv, `prsrl explain`, the report and the export tell the truth of a run."""

import csv
import html
import io
import json
import runpy
import shutil
from contextlib import redirect_stdout
from dataclasses import replace

import numpy as np
import pytest
from graph_harness import ROOT, rows
from guided_toys import Cart, soft_spring
from recorded_runs import SAMPLE, trained
from scipy.linalg import solve_discrete_are

import prsrl_ros
from prsrl_ros import training
from prsrl_ros.cli import explain, main, parser
from prsrl_ros.errors import InputError
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.runs import live_page
from prsrl_ros.runs.report import charts, write_report
from prsrl_ros.runs.report.plot import number
from prsrl_ros.runs.report.sources import read_run
from prsrl_ros.settings.resolve import resolve

PROVED = "runs a learned policy that has proved better than the teacher"
TEACHER = "runs only the teacher"


class NamedCart(Cart):
    """From step 50 of each episode it may carry more, or its motor may get another command."""

    spec = replace(Cart.spec, state_names=("offset", "speed"), state_units=("m", "m/s"))

    def __init__(self, later=lambda push, state: push):
        super().__init__()
        self._later = later

    def reset(self, *, seed=None):
        self._steps = 0
        return super().reset(seed=seed)

    def step(self, action):
        self._steps += 1
        return super().step(self._later(action, self._state) if self._steps > 50 else action)


class DeafCart(NamedCart):
    def step(self, action):
        return super().step(soft_spring(self._state))


class Told:
    """Makes a run, and holds what each of its tellers says."""

    def __init__(self, folder, plant, teacher=soft_spring, **settings):
        self.folder, lines = folder, []
        given = settings if "resume" in settings else {"plant": "gym", "steps": 150, **settings}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                training, "in_process", lambda s: make_problem(s, lambda _: plant, teacher)
            )
            training.train(resolve(given | {"out": folder}), lines.append)
        self.terminal = "\n".join(lines)
        self.text, self.json = explained(folder), json.loads(explained(folder, "--json"))
        self.page = html.unescape((folder / "report.html").read_text("utf-8"))
        self.events = list(csv.DictReader(io.StringIO((folder / "events.csv").read_text("utf-8"))))

    def all_say(self, words):
        return all(words in teller for teller in (self.terminal, self.text, self.page))

    def last(self, kind):
        event = [row for row in self.events if row["event"] == kind][-1]
        assert f"episode {event['episode']}  {kind}" in self.terminal
        assert self.all_say(event["reason"])
        return event


def explained(folder, *options):
    arguments, text = parser.parse(["explain", str(folder), *options]), io.StringIO()
    with redirect_stdout(text):
        explain.run(arguments)
    return text.getvalue()


def flight(policy, steps=150, seed=99, kick=0.0):
    """The cart's states, advice and commands under `policy(state, advice)`."""
    cart, seen = Cart(), []
    state = cart.reset(seed=seed)[0]
    for step in range(steps):
        advice = np.clip(soft_spring(state), -1, 1)
        seen.append([*state, *advice, *policy(state, advice)])
        state = cart.step([seen[-1][-1] + kick * (step % 200 in range(100, 104))])[0]
    return np.array(seen)


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    return Told(tmp_path_factory.mktemp("good") / "run", NamedCart(), episodes=20)


def test_a_good_run_leads_with_the_policy_that_it_deploys(good):
    proof, log = good.last("proved"), rows(good.folder)
    assert good.all_say(PROVED) and good.json["deploys"] == "proved policy"
    assert [row["event"] for row in good.events[:2]] == ["watching", "trying"]
    policy, end = good.json["policy"], int(proof["episode"])
    driven = [float(row["return"]) for row in log[:end] if float(row["learner_share"])]
    alone = [float(row["return"]) for row in log if not float(row["learner_share"])]
    assert policy["mean"] == pytest.approx(np.mean(driven[-policy["episodes"] :]))
    assert good.json["teacher"]["mean"] == pytest.approx(np.mean(alone))
    assert f'Deployed policy</h2><strong class="learner">{number(policy["mean"])}' in good.page
    assert 'class="flag learner"' in good.page
    assert "wind" not in good.page and "refresh" not in good.page


def test_errors_and_roughness_are_those_of_other_flights(good):
    saved = prsrl_ros.load(good.folder)
    flights = {
        "teacher": flight(lambda _, advice: advice),
        "policy": flight(lambda state, advice: saved.act(state, advice=advice).action),
    }
    offset, roughness = good.json["errors"][0], good.json["roughness"][0]["rms_change"]
    assert (offset["name"], offset["unit"]) == ("offset", "m")
    for who, seen in flights.items():
        assert offset["rms"][who] == pytest.approx(np.sqrt(np.mean(seen[:, 0] ** 2)), rel=0.6)
        assert offset["peak"][who] == pytest.approx(np.abs(seen[:, 0]).max(), rel=0.6)
        change = np.sqrt(np.mean(np.diff(seen[:, 3]) ** 2))
        assert roughness[who] == pytest.approx(change, rel=0.4)
    assert offset["rms"]["policy"] < offset["rms"]["teacher"] / 3


def test_a_run_that_cannot_gain_says_why_and_deploys_the_teacher(tmp_path, capsys):
    told = Told(tmp_path / "run", DeafCart(), episodes=15)
    assert "not seen to move the plant" in told.last("not gaining")["reason"]
    assert told.all_say(TEACHER) and told.json["policy"]["mean"] is None
    assert "deployed policy (" not in told.text and 'strong class="learner"' not in told.page
    deployed = Told(tmp_path / "deployed", DeafCart(), deploy=told.folder, episodes=1)
    assert deployed.events[0]["event"] == "teacher only"
    assert float(rows(deployed.folder)[0]["teacher_share"]) == 1
    pytest.importorskip("onnx")
    assert main(["export", str(told.folder)]) == 2
    assert "nothing to export" in capsys.readouterr().err


def test_a_withdrawn_candidate_is_told_of_with_its_step(good, tmp_path):
    reversed_motor = NamedCart(lambda push, state: 4 * np.array(soft_spring(state)) - 3 * push)
    told = Told(tmp_path / "run", reversed_motor, resume=good.folder, episodes=22)
    event = told.last("withdrawn")
    assert int(event["episode"]) > 20 and int(event["step"]) > 50 and event["level"] == "warning"
    assert 'class="flag known"' in told.page


def test_a_changed_payload_puts_the_proof_in_doubt(good, tmp_path):
    laden = NamedCart(lambda push, _: push + 0.1)
    told = Told(tmp_path / "run", laden, deploy=good.folder, episodes=1)
    assert 50 < int(told.last("plant changed")["step"]) < 150
    assert told.all_say("The proof is from before that") or told.all_say(TEACHER)
    assert not any(row["event"] == "plant changed" for row in good.events)


def test_a_deployment_is_set_against_its_training(good, tmp_path):
    told = Told(tmp_path / "run", NamedCart(), deploy=good.folder, episodes=1)
    assert told.events[0]["event"] == "deployed" and told.json["teacher"] == good.json["teacher"]
    ours, trainings = (each.json["errors"][0]["rms"] for each in (told, good))
    assert ours["teacher"] == trainings["teacher"] and ours["policy"] != trainings["policy"]
    assert "episodes in training" in told.page and "the teacher in training" in told.text


def test_a_failure_names_its_limit_and_its_panel_shows_that_entry(tmp_path):
    told = Told(tmp_path / "run", NamedCart(), episodes=1, limits_high=[9, 0.1])
    event = told.last("failure")
    assert event["reason"].startswith("speed is") and "above its limit of 0.1" in event["reason"]
    assert event["step"] == rows(told.folder)[0]["steps"]
    run = read_run(told.folder, "run", in_detail=True)
    panel = charts.before_failure(run, run.crashes[0])[0]
    assert panel.title == "speed (m/s)" and panel.marks[0].tip == "the limit, 0.1"
    assert run.crashes[0].states[-1, 1] > 0.1


def test_a_resume_gives_the_same_events_and_spares_a_file_of_that_name(good, tmp_path):
    folder = Told(tmp_path / "run", NamedCart(), episodes=5).folder
    (folder / "events.csv").write_text("mine")
    with pytest.raises(InputError, match="would replace"):
        Told(folder, NamedCart(), resume=folder, episodes=8)
    assert (folder / "events.csv").read_text() == "mine"
    (folder / "events.csv").unlink()
    resumed = Told(folder, NamedCart(), resume=folder, episodes=8)
    assert resumed.events == [event for event in good.events if int(event["episode"]) <= 8]


class Linear:
    """A lag with a measured disturbance, and a price on the effort. Its best law is the LQR's."""

    A, B, COST = np.array([[0.9, 0.1], [0.0, 0.9]]), np.array([[0.2], [0.0]]), 0.2
    TEACHER = np.array([-0.5, 0.0])
    spec = replace(Cart.spec, state_names=("error", "load"), action_low=(-5.0,), action_high=(5.0,))
    carry = np.empty(0)

    def reset(self, *, seed=None):
        self._rng, self._state = np.random.default_rng(seed), np.zeros(2)
        return self._state, {}

    def step(self, action):
        self._state = self.A @ self._state + self.B @ action + self._rng.normal(0, [0.05, 0.2])
        return self._state, -(self._state[0] ** 2) - self.COST * action[0] ** 2, False, False, {}


def test_the_gains_are_the_corrections_own_and_near_the_best_controllers(tmp_path):
    a, b, teacher = Linear.A, Linear.B, Linear.TEACHER
    riccati = solve_discrete_are(a, b, np.diag([1.0, 0.0]), Linear.COST)
    best = -np.linalg.solve(Linear.COST + b.T @ riccati @ b, b.T @ riccati @ a)[0]
    told = Told(
        tmp_path / "run", Linear(), lambda x: [teacher @ x], episodes=18, steps=400, roughness=30
    )
    (law,) = told.json["correction"]
    terms = {term["name"]: term for term in law["terms"]}
    gains = [terms[name]["gain"] for name in ("error", "load")]
    # The stored law at rest, where the last action is the advice plus the correction.
    stored = read_run(told.folder, "run", in_detail=True).deployed.correction.gains
    *of_state, of_advice, of_last = stored.sum(axis=0)[:, 0]
    true = (5 * np.array(of_state) + (of_advice + of_last) * teacher) / (1 - of_last)
    assert gains == pytest.approx(true, rel=0.1)
    assert teacher + gains == pytest.approx(best, rel=0.2)
    assert (terms["error"]["kind"], terms["load"]["kind"]) == ("feedback", "feedforward")
    assert law["explained"] > 0.9 and [error["name"] for error in told.json["errors"]] == ["error"]


def test_runs_without_a_supervisor_or_of_format_1_are_explained(tmp_path):
    old = json.loads(explained(SAMPLE, "--json"))
    assert old["deploys"] == "proved policy" and old["policy"]["mean"] > old["teacher"]["mean"]
    assert len(old["errors"]) == 12 and "the learner exploring" in old["compared"]
    paper = trained(tmp_path / "paper", method="prsrl", episodes=2, steps=60)
    assert "no supervisor has tested" in explained(paper)
    assert TEACHER in explained(trained(tmp_path / "alone", method="teacher", episodes=1, steps=5))


def test_the_python_api_takes_names_and_keeps_its_page_fresh(tmp_path, monkeypatch):
    monkeypatch.setattr(live_page, "SOONEST_SEC", 0)
    bounds, name = {"action_low": [-1], "action_high": [1]}, '<script>"a,\n{{ 7 * 7 }}'
    with pytest.raises(InputError, match="state_units has 2 entries"):
        prsrl_ros.Learner(abs, **bounds, state_names=["a"], state_units=["m", "s"])
    learner = prsrl_ros.Learner(
        abs, **bounds, state_names=[name], state_units=["<b>"], limits_high=[1], out=tmp_path
    )
    learner.start([0.5])
    learner.finish([2.0], -1.0, failed=False)
    assert [event.kind for _, event in learner.events] == ["watching", "failure"]
    page = tmp_path / "report.html"
    assert 'http-equiv="refresh"' in page.read_text("utf-8")
    learner.close()
    text = page.read_text("utf-8")
    assert "refresh" not in text and "<script" not in text and "2 <b>" not in text
    assert f"{name} is 2 <b>" in html.unescape(text)
    failure = list(csv.reader((tmp_path / "events.csv").read_text("utf-8").splitlines()))[-1]
    assert failure[-1].startswith(name.replace("\n", " "))
    write_report([tmp_path], page, live=True)
    assert "Under way, as of episode 1" in page.read_text("utf-8")


def test_onnxruntime_reproduces_the_policy_through_its_handovers(good, tmp_path):
    pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    model = tmp_path / "policy.onnx"
    assert main(["export", str(good.folder), f"out:={model}"]) == 0
    exported = runpy.run_path(ROOT / "examples/onnx/run_policy.py")["Policy"](model)
    assert exported.about["state_units"] == ["m", "m/s"] and exported.about["period_sec"] == 0.1
    saved = prsrl_ros.load(good.folder)
    ours = flight(lambda x, advice: saved.act(x, advice=advice).action, 900, kick=3.0)
    np.testing.assert_allclose(flight(exported, 900, kick=3.0), ours, atol=1e-9, rtol=0)
    handovers = np.diff((ours[:, 2] == ours[:, 3]).astype(int))
    assert (handovers == 1).sum() >= 3 and (handovers == -1).sum() >= 3
    fresh = runpy.run_path(ROOT / "examples/onnx/run_policy.py")["Policy"]
    for kick in (0.5, 1.0, 1.5):  # to the edge of the known region, where the correction fades
        saved.reset()
        ours = flight(lambda x, advice: saved.act(x, advice=advice).action, 300, kick=kick)
        np.testing.assert_allclose(flight(fresh(model), 300, kick=kick), ours, atol=1e-9, rtol=0)
    assert exported([np.nan, 0.0], [0.25]) == [0.25]


def test_export_refuses_other_policies_and_other_files(good, tmp_path, capsys):
    pytest.importorskip("onnx")
    theirs = tmp_path / "theirs.onnx"
    theirs.write_text("mine")
    assert main(["export", str(good.folder), f"out:={theirs}"]) == 2
    assert "not a model of ours" in capsys.readouterr().err and theirs.read_text() == "mine"
    assert main(["export", str(shutil.copytree(SAMPLE, tmp_path / "old"))]) == 2
    assert "format 1" in capsys.readouterr().err
