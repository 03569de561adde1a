"""Keep launch_testing's pytest plugin, which every ROS 2 install has, off the ordinary tests."""

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(module_path, parent):
    """Collect a file as a plain module unless it defines a launch test.

    The plugin imports each test file while its folder is being listed. There a file name that
    repeats is an error, and a module that skips itself silently takes the whole folder with it.
    """
    if b"def generate_test_description" in module_path.read_bytes():
        return None
    return pytest.Module.from_parent(parent, path=module_path)
