import pytest
from graph_harness import Lab
from graph_probe import Probe


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path) as lab:
        yield lab


@pytest.fixture
def probe(lab):
    with Probe(lab) as probe:
        yield probe
