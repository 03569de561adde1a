"""A recipe's run without a graph, as fast as it goes: the bridge's own parts, joined by calls.

Unlike in real time, no message is late and an update takes no time.
"""

from recipes import stand_in

from prsrl_ros.learning.methods import make_actor
from prsrl_ros.learning.tracker import Tracker
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.robot.arbiter import Arbiter
from prsrl_ros.robot.operation import Operation, Period
from prsrl_ros.robot.outlet import Outlet
from prsrl_ros.robot.rules import make_rules
from prsrl_ros.runs.checkpoint import Checkpoints
from prsrl_ros.settings.resolve import resolve


class FastRun:
    """Armed once, at the start. Given `knowledge`, it is a deployment."""

    def __init__(self, recipe, robot, knowledge=None, **settings):
        problem = make_problem(resolve({"plant": "hardware", "config": recipe.file, **settings}))
        if knowledge:
            problem = problem.changed(deploy="memory")
        self.robot, self.verdicts = robot, []
        self.arbiter = arbiter = Arbiter(make_rules(problem))
        self._config = config = problem.robot
        self._operation = Operation(config, arbiter, problem.settings.steps)
        self._outlet = Outlet(config.command, arbiter.rules, robot.listens.type, self)
        self._checkpoints = Checkpoints(problem)
        self.checkpoint = self._checkpoints.first(knowledge)
        self._tracker = Tracker(problem.task, self._checkpoints.policy(self.checkpoint))
        self._actor = make_actor(problem.settings, problem.task)
        self._inputs = {source.topic: name for name, source in config.inputs.items()}
        arbiter.latch = ""
        self._pass_period()
        self._decide(Period(self._operation.first(1, robot.time_sec)))

    def publish(self, message):
        self.robot.receive(message)

    def go_on(self, seconds):
        operation = self._operation
        for _ in range(round(seconds * self._config.rate_hz)):
            self._pass_period()
            period = operation.next(self.verdicts[-1], self.robot.time_sec)
            if (last := period.observation).ending:
                self._tracker.suggest(self._advised(last))
                record = self._tracker.record()
                self.checkpoint = self._checkpoints.after(
                    self.checkpoint, operation.slices.result(), record
                )
                self._tracker.swap(self._checkpoints.policy(self.checkpoint))
                period = Period(operation.slices.go_on(last))
            self._decide(period)

    def _advised(self, observation):
        self.arbiter.advise(observation, self.robot.time_sec)
        return observation

    def _decide(self, period):
        observation, now_sec = self._advised(period.observation), self.robot.time_sec
        self.arbiter.open(observation, now_sec)
        if period.is_step:
            self.arbiter.proposal = self._actor.choose(
                observation, self._tracker.suggest(observation)
            )
        self.verdicts.append(self.arbiter.decide(now_sec, deadline=True))
        self._send(self.verdicts[-1])

    def _pass_period(self):
        config, operation = self._config, self._operation
        for _ in range(round(config.spec.period_sec / stand_in.TICK_SEC)):
            for topic, message in self.robot.tick():
                now_sec = self.robot.time_sec
                if topic in self._inputs:
                    operation.sampler.receive(self._inputs[topic], message, now_sec)
                if topic == config.teacher.topic:
                    self._outlet.hear_teacher(message, now_sec)
                    self.arbiter.hear_teacher(config.read_action(message), now_sec, now_sec)
                    self._send(self.arbiter.command(now_sec))
                elif config.applied and topic == config.applied.topic:
                    operation.downstream.hear(config.read_action(message), now_sec)
                elif topic == "/tf":
                    operation.sampler.receive_transforms(message, now_sec)

    def _send(self, verdict):
        self._outlet.send(verdict, self.robot.time_sec)
        if self._operation.downstream:
            self._operation.downstream.note_sent(verdict.action, self.robot.time_sec)
