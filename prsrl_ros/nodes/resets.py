"""Calling the robot's reset service between episodes."""

import time
from collections.abc import Callable

from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

_ATTEMPTS = 2


class Resets:
    """`on_end` is told what went wrong, or nothing, once the reply is in or is given up."""

    def __init__(
        self, node: Node, service: str, timeout_sec: float, on_end: Callable[[str], None]
    ) -> None:
        self._client = node.create_client(Trigger, service)
        self._logger = node.get_logger()
        self._timeout_sec = timeout_sec
        self._on_end = on_end
        self._replies: list[Future] = []
        self._asked_at = 0.0

    @property
    def under_way(self) -> bool:
        return bool(self._replies)

    @property
    def overdue(self) -> bool:
        return len(self._replies) > 1

    def request(self) -> None:
        self._asked_at = time.monotonic()
        self._replies.append(self._client.call_async(Trigger.Request()))
        self._replies[-1].add_done_callback(self._on_reply)

    def poll(self) -> None:
        if self.under_way and time.monotonic() - self._asked_at > self._timeout_sec:
            silence = f"{self._client.service_name} has not answered in {self._timeout_sec:g} s"
            if len(self._replies) < _ATTEMPTS:
                self._logger.warning(f"the reset service {silence}: asking again")
                self.request()
            else:
                self.end(f"the reset service {silence} (robot.reset_timeout_sec)")

    def end(self, trouble: str) -> None:
        for reply in self._replies:
            self._client.remove_pending_request(reply)
        self._replies.clear()
        self._on_end(trouble)

    def _on_reply(self, reply: Future) -> None:
        if reply in self._replies:
            self.end(
                "" if reply.result().success else f"the reset failed: {reply.result().message}"
            )
