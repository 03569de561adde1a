"""The manual agrees with the code and with itself."""

import re

import pytest
from graph_harness import ROOT

from prsrl_ros.learning.supervisor import events
from prsrl_ros.settings.__main__ import page

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")]


def test_the_settings_page_is_current():
    assert (ROOT / "docs/settings.md").read_text(encoding="utf-8") == page()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_leads_somewhere(path):
    for target, anchor in re.findall(r"\]\(([^):#]*)#?([\w-]*)\)", path.read_text("utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL
    ):
        exec(block, names)
    assert names["row"].episode == 20
    assert names["action"][0] < 0


def test_every_kind_of_event_is_explained():
    kinds = [kind for name, kind in vars(events).items() if name.isupper() and name[0] != "_"]
    text = (ROOT / "docs/explain.md").read_text("utf-8")
    assert events.PROVED in kinds
    for kind in kinds:
        assert f"`{kind}`" in text
        assert (f"**`{kind}`**" in text) == events.Event(kind, "").is_warning, kind
