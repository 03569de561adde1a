"""The arbiter, the outlet and the switch, with a controller and a robot that a test plays."""

import math
from copy import deepcopy

import numpy as np
import pytest
from robot_mappings import REMOVED, message, rover

from prsrl_ros.learning.actor import Choice
from prsrl_ros.learning.experience import EMPTY, Ending, Observation, Source
from prsrl_ros.learning.task import Box, Task
from prsrl_ros.robot.allowance import Allowance
from prsrl_ros.robot.arbiter import Arbiter
from prsrl_ros.robot.offset import Corrector
from prsrl_ros.robot.outlet import Backing, Outlet
from prsrl_ros.robot.rules import Rules
from prsrl_ros.robot.switch import Switch

PERIOD = 0.1
UNIT = Box(np.array([-1.0]), np.array([1.0]))
NO_RATE_LIMIT = {"action.speed.rate_limit": REMOVED}
NO_STOP = {"action.speed.stop": REMOVED, "action.turn.stop": REMOVED}
each_backing = pytest.mark.parametrize("backing", Backing, ids=lambda backing: backing.name)


def twist(speed, turn=0.1, number=0):
    """The rover's bounds are [-0.5, 1] and ±2. `linear.y` is no action."""
    return message(linear={"x": speed, "y": math.inf}, angular={"z": turn}, number=str(number))


def action_of(sent):
    return np.array([sent.linear.x, sent.angular.z])


class Rig:
    """The bridge's parts and the multiplexer's, joined by calls in the place of topics."""

    def __init__(self, changes=NO_RATE_LIMIT, backing=Backing.NONE, streams=True, **task):
        config = rover(changes)
        bounds = Box(np.array(config.spec.action_low), np.array(config.spec.action_high))
        self.rules = Rules(
            task=Task(actions=bounds, limits=UNIT, soft_limits=UNIT, scales=None, **task),
            period_sec=PERIOD,
            stop=config.stop_command and np.array(config.stop_command),
            max_change=np.array(config.rate_limits) * PERIOD,
            advice_max_age_sec=3 * PERIOD,
            allowance=Allowance(config.action),
            teacher_streams=streams,
            has_dead_man=config.deadman is not None,
        )
        self.now, self.got = 0.0, []
        self.arbiter, self.switch = Arbiter(self.rules), Switch(self.got.append)
        self._corrector = Corrector(config.action)
        self._outlet = Outlet(config.command, self.rules, lambda: twist(0.0, 0.0), self)
        self._outlet.backing = self.backing = backing

    def publish(self, sent):
        self.got.append(deepcopy(sent))

    def correct(self, offset):
        def edit(sent):
            sent = deepcopy(sent)
            return sent if self._corrector.correct(sent) else None

        self._corrector.use(offset)
        self.switch.correct(edit, offset.lasts_sec, self.rules.advice_max_age_sec, self.now)

    def override(self, sent, *, corrects=False):
        if sent is None:
            self.switch.release(self.now)
        else:
            self.switch.override(deepcopy(sent), PERIOD, self.now, corrects=corrects)

    def time_ns(self):
        return round(self.now * 1e9)

    def wait(self, sec):
        end = self.now + sec
        if self.switch.due_sec <= end:
            self.now = self.switch.due_sec
            self.switch.release(self.now)
        self.now = end

    def controller_sends(self, sent, *, heard=True):
        if self.backing is Backing.OURS:
            self.switch.hear_controller(deepcopy(sent), self.now)
        return self.hear(sent) if heard else None

    def hear(self, sent, teacher=0):
        self._outlet.hear_teacher(deepcopy(sent), self.now, teacher)
        if np.isfinite(action_of(sent)).all():
            self.arbiter.hear_teacher(action_of(sent), self.now, self.now, teacher)
        else:
            self.arbiter.advices[teacher].refuse()
        return self.follow() if self.rules.teacher_streams else None

    def follow(self):
        verdict = self.arbiter.command(self.now)
        self._outlet.send(verdict, self.now)
        return verdict

    def decide(self, correction, state=0.0, valid=True, teacher=0):
        """`correction` is None from a late learner, and "gate" from one that calls the teacher."""
        arbiter = self.arbiter
        seen = (np.array([state]), 0.0, Ending.RUNNING, EMPTY, Source.NONE, PERIOD, valid)
        arbiter.advise(observation := Observation(1, 1, *seen), self.now)
        arbiter.open(observation, self.now)
        teacher *= bool(len(observation.all_advice))
        advice = observation.advised_by(teacher).advice if teacher else observation.advice
        if isinstance(correction, str):
            arbiter.proposal = Choice(Source.TEACHER, "sigmoid", 0.0, 1.0, EMPTY)
        elif correction is not None and len(advice):
            action = np.resize(advice, len(correction)) + correction
            arbiter.proposal = Choice(Source.LEARNER, "known", 0.0, 0.0, action)
        if teacher and arbiter.proposal:
            arbiter.proposal.teacher, arbiter.proposal.advice = teacher, advice
        verdict = arbiter.decide(self.now, deadline=False) or arbiter.decide(
            self.now, deadline=True
        )
        self._outlet.send(verdict, self.now)
        return verdict

    def period(self, sent, correction=(0.1, 0.2), **observation):
        """The robot's last action, and the period's source and reason. None is silence."""
        self.wait(PERIOD)
        if sent is not None:
            self.controller_sends(sent)
        verdict = self.decide(correction, **observation)
        last = pytest.approx(action_of(self.got[-1]).tolist()) if self.got else None
        return last, verdict.source, verdict.reason

    def driving(self, sent=None):
        self.arbiter.latch = ""
        self.period(twist(0.7, 0.3))
        assert self.period(sent or twist(0.8))[1] is Source.LEARNER
        return self
