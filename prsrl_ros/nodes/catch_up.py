"""A client for the two services whose requests bring the server up to date with observations."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.task import Future

from prsrl_interfaces.msg import Observation
from prsrl_ros.nodes.base import RunNode

BATCH = 256
_GIVE_UP_SEC = 0.5
_FIRST_RETRY_SEC = 3.0


class _Call(NamedTuple):
    request: Any
    reply: Future
    sent_at: float


class CatchUpClient:
    """Never blocks, and never lets a queue grow at a slow server.

    In lockstep every observation reaches the server, and an unanswered request is sent again. In
    real time the next period's request does not wait for a reply that may be lost, and a reply
    that is overtaken or very late is dropped.
    """

    def __init__(
        self,
        node: RunNode,
        service_type: Any,
        name: str,
        on_reply: Callable[[Observation, Any], None],
    ) -> None:
        self._realtime = node.settings.realtime
        self._client = node.create_client(service_type, name)
        self._on_reply = on_reply
        self._unseen: deque[Observation] = deque(maxlen=BATCH if self._realtime else None)
        self._wanted = False
        self._calls: deque[_Call] = deque()  # under way, oldest first
        self._most_calls = 2 if self._realtime else 1
        self._retry_sec = _FIRST_RETRY_SEC
        self._answered = False  # ever

    @property
    def name(self) -> str:
        return str(self._client.service_name)

    @property
    def busy(self) -> bool:
        return self._wanted or bool(self._calls)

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
        calls, now = self._calls, time.monotonic()
        while self._realtime and calls and now - calls[0].sent_at > _GIVE_UP_SEC:
            self._client.remove_pending_request(calls.popleft().reply)
        if not self._realtime and calls and now - calls[-1].sent_at > self._retry_sec:
            self._retry_sec *= 2
            self._call(calls[-1].request)
        self._send()

    def _send(self) -> None:
        room = self._wanted and len(self._calls) < self._most_calls
        if room and (self._answered or self._client.service_is_ready()):
            request = self._client.srv_type.Request(observations=list(self._unseen))
            self._unseen.clear()
            self._wanted = False
            self._call(request)

    def _call(self, request: Any) -> None:
        self._calls.append(_Call(request, self._client.call_async(request), time.monotonic()))
        self._calls[-1].reply.add_done_callback(self._replied)

    def _replied(self, reply: Future) -> None:
        calls = self._calls
        answered = next((call.request for call in calls if call.reply is reply), None)
        if answered is None:
            return
        while any(call.request is answered for call in calls):
            if (settled := calls.popleft().reply) is not reply:
                self._client.remove_pending_request(settled)
        self._answered, self._retry_sec = True, _FIRST_RETRY_SEC
        self._on_reply(answered.observations[-1], reply.result())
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
