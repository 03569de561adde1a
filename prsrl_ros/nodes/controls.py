"""The services with which a person arms, pauses and takes over."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from std_srvs.srv import SetBool, Trigger

from prsrl_ros.robot.arbiter import Arbiter
from prsrl_ros.robot.findings import Finding, failures


class Controls:
    """Whatever takes the robot from the learner calls `on_change`, so that it counts at once."""

    def __init__(
        self,
        node: Node,
        arbiter: Arbiter,
        checks: Callable[[], list[Finding]],
        on_change: Callable[[], None],
    ) -> None:
        self._on_change = on_change
        self._logger = node.get_logger()
        self._arbiter = arbiter
        self._checks = checks
        node.create_service(SetBool, "arm", self._on_arm)
        node.create_service(SetBool, "takeover", self._on_takeover)
        node.create_service(Trigger, "pause", lambda _, response: self._pause(response, True))
        node.create_service(Trigger, "resume", lambda _, response: self._pause(response, False))

    def arm(self) -> str:
        """Let the learner act if the checks pass. Gives what failed, or nothing."""
        if self._arbiter.taken_over:
            return "a person has taken over: call takeover with false first"
        failed = failures(self._checks())
        if not failed:
            self._arbiter.latch = ""
        return failed

    def disarm(self, cause: str, details: str) -> None:
        if not self._arbiter.latch:
            self._logger.warning(f"disarmed, so the teacher drives: {details}")
            self._arbiter.disarm(cause)
            self._on_change()

    def _on_arm(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if not request.data:
            self._arbiter.latch = "disarmed"
            return self._reply(response, "disarmed: the teacher drives")
        failed = self.arm()
        return self._reply(response, f"not armed: {failed}" if failed else "armed", not failed)

    def _on_takeover(
        self, request: SetBool.Request, response: SetBool.Response
    ) -> SetBool.Response:
        self._arbiter.taken_over = request.data
        if request.data:
            self._arbiter.latch = "takeover"
        return self._reply(response, "a person drives" if request.data else "no person drives")

    def _pause(self, response: Trigger.Response, paused: bool) -> Trigger.Response:
        self._arbiter.paused = paused
        return self._reply(response, "paused: the teacher drives" if paused else "resumed")

    def _reply(self, response: Any, message: str, success: bool = True) -> Any:
        self._on_change()
        self._logger.info(message)
        response.success, response.message = success, message
        return response
