"""What the robot was really told, as heard behind us."""

import numpy as np
from arbiter_rig import PERIOD, Rig

from prsrl_ros.learning.experience import Source
from prsrl_ros.robot.arbiter import Verdict
from prsrl_ros.robot.downstream import Downstream


def test_a_smoother_is_told_from_someone_else_who_drives():
    downstream, ours = Downstream(Rig().rules, 0.25), np.array([0.8, 0.0])
    downstream.note_sent(np.zeros(2), 0.0)
    story = []
    for step, speed in enumerate([0.1, 0.2, 0.3, 0.4, 0.5, 0.0, 0.0, 0.8]):
        downstream.note_sent(ours, step * PERIOD)
        downstream.hear(np.array([speed, 0.0]), step * PERIOD)
        applied = downstream.applied(Verdict(ours, Source.LEARNER, ""), step * PERIOD)
        assert applied.action[0] == speed
        story.append(applied.source.name[0])
    assert "".join(story) == "LLLLLHHL"
    assert downstream.applied(Verdict(ours, Source.LEARNER, ""), 2.0) is None
