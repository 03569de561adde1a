import signal

import pytest
from graph_harness import Lab


def pytest_collection_modifyitems(items):
    """Tests in real time come first, and then the others that start processes.

    pytest-xdist gives one worker the front of the list, and an idle worker steals from the back.
    So a test in real time mostly shares the machine with one that needs a single core.
    """

    def rank(item):
        fixtures = getattr(item, "fixturenames", ())
        return "probe" not in fixtures, "lab" not in fixtures

    items.sort(key=rank)


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path) as lab:
        yield lab


@pytest.fixture
def probe(lab):
    from graph_probe import Probe  # most tests need no ROS

    with Probe(lab) as probe:
        yield probe


@pytest.fixture
def prsrl(tmp_path, monkeypatch, capsys):
    """Runs a command line in a scratch folder, and gives its status and what it printed."""
    from prsrl_ros.cli import main

    monkeypatch.chdir(tmp_path)

    def run(line):
        status = main(line.split())
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def _own_signal_handlers():
    """The command line sets its own, and many tests call it in their process."""
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)
