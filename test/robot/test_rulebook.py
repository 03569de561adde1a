"""The user's rules, judged by what the robot receives."""

import numpy as np
import pytest
from arbiter_rig import PERIOD, Rig, action_of, twist

from prsrl_ros.learning.experience import Source
from prsrl_ros.robot.outlet import Backing
from prsrl_ros.robot.rulebook import read_rulebook
from prsrl_ros.spec import Spec

RULES = {
    "slow": {"when": "state_0 > 0.2", "keep": {"action_0": [0, 0.4]}},
    "straight": {"when": "abs(state_0) > 0.5", "keep": {"action_1": 0.3}},
    "hands_off": {"when": "state_0 < -0.7", "teacher": True},
}


def breaks(state, action):
    slow = state > 0.2 and not 0 <= action[0] <= 0.4
    return slow or (abs(state) > 0.5 and abs(action[1]) > 0.3) or state < -0.7


@pytest.mark.parametrize("backing", [Backing.NONE, Backing.OURS], ids=["relay", "multiplexer"])
@pytest.mark.parametrize("seed", range(3))
def test_no_corrected_message_breaks_a_rule_whatever_the_learner_asks(seed, backing):
    """The rover's rate limits are on, and its controller speaks twice between two decisions."""
    rules = read_rulebook(RULES, Spec.numbered(1, [-0.5, -2.0], [1.0, 2.0], PERIOD))
    rng, rig = np.random.default_rng(seed), Rig({}, backing, rules=rules)
    rig.arbiter.latch, sent, state, corrected, reasons = "", [], 0.0, 0, set()
    for step in range(1500):
        count = len(rig.got)
        rig.wait(PERIOD / 3)
        if step % 3:
            sent.append(twist(rng.uniform(0.05, 0.9), rng.normal(0, 0.5), len(sent)))
            verdict = rig.controller_sends(sent[-1])
        else:
            state = rng.uniform(-1, 1)
            verdict = rig.decide(rng.normal(0, 0.5, 2), state)
        reasons.add((verdict.source, verdict.reason))
        for got in rig.got[count:]:
            if got != sent[int(got.number)]:
                corrected += 1
                assert not breaks(state, action_of(got))
    assert corrected > 300
    assert {(Source.LEARNER, "rule:slow"), (Source.TEACHER, "rule:hands_off")} <= reasons
