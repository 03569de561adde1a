from dataclasses import replace

from guided_toys import cart_problem, cart_run

from prsrl_ros.runs.diagnosis import obstacle


def test_a_halted_run_is_told_that_its_failures_are_the_cause():
    last = cart_run()[-1]
    standing = replace(last.knowledge.standing, debt=2.0, deployed=None, trial=None)
    halted = replace(last.knowledge, standing=standing)
    assert "learning is halted" in obstacle(cart_problem().settings, halted, last.rows, ())
