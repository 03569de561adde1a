import signal

import pytest


@pytest.fixture(autouse=True)
def _own_signal_handlers():
    """The command line sets its own, and these tests call it in their process."""
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)
