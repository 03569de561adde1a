"""A client for the two services whose requests bring the server up to date with observations."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.task import Future

from prsrl_interfaces.msg import Observation
from prsrl_ros.nodes.base import RunNode

BATCH = 256
_GIVE_UP_SEC = 0.5
_FIRST_RETRY_SEC = 3.0


class CatchUpClient:
    """Never blocks, and has one request under way at most, so a slow server gets no queue.

    In lockstep every observation reaches the server. In real time a request that goes unanswered
    is given up, and its late reply is dropped.
    """

    def __init__(
        self,
        node: RunNode,
        service_type: Any,
        name: str,
        on_reply: Callable[[Observation, Any], None],
        backlog: int | None = None,
    ) -> None:
        self._realtime = node.settings.realtime
        self._client = node.create_client(service_type, name)
        self._on_reply = on_reply
        self._unseen: deque[Observation] = deque(
            maxlen=backlog or (BATCH if self._realtime else None)
        )
        self._wanted = False
        self._pending: Future | None = None
        self._answered = False  # ever

    @property
    def name(self) -> str:
        return str(self._client.service_name)

    @property
    def busy(self) -> bool:
        return self._wanted or self._pending is not None

    def tell(self, observation: Observation) -> None:
        """Keep an observation for the next request."""
        self._unseen.append(observation)
        if len(self._unseen) >= BATCH:
            self.ask()

    def ask(self) -> None:
        """Get a reply about the latest observation."""
        self._wanted = bool(self._unseen)
        self._send()

    def poll(self) -> None:
        """Call now and then: the server may have come up, or a reply may be lost."""
        if self._pending is not None:
            waited = time.monotonic() - self._sent_at
            if self._realtime and waited > _GIVE_UP_SEC:
                self._forget(self._pending)
            elif not self._answered and waited > _FIRST_RETRY_SEC:
                # DDS can lose the first reply while the two ends are still finding each other.
                self._forget(self._pending)
                self._call(self._request)
        self._send()

    def _send(self) -> None:
        idle = self._wanted and self._pending is None
        if idle and (self._answered or self._client.service_is_ready()):
            request = self._client.srv_type.Request(observations=list(self._unseen))
            self._unseen.clear()
            self._wanted = False
            self._call(request)

    def _call(self, request: Any) -> None:
        self._request, self._sent_at = request, time.monotonic()
        self._pending = self._client.call_async(request)
        self._pending.add_done_callback(partial(self._replied, request.observations[-1]))

    def _forget(self, future: Future) -> None:
        self._client.remove_pending_request(future)
        self._pending = None

    def _replied(self, observation: Observation, future: Future) -> None:
        reply = future.result()
        if future is self._pending:
            self._pending, self._answered = None, True
            self._on_reply(observation, reply)
            self._send()


class Replayer:
    """The server's side: a request that comes again gets the same reply, and is not seen twice."""

    def __init__(self, serve: Callable[[list[Observation], Any], None]) -> None:
        self._serve = serve
        self._last: tuple[object, Any] = (None, None)

    def __call__(self, request: Any, response: Any) -> Any:
        if not request.observations:
            return response
        newest = request.observations[-1]
        key = (newest.step, newest.episode, newest.stamp)
        if key != self._last[0]:
            self._serve(request.observations, response)
            self._last = (key, response)
        return self._last[1]
