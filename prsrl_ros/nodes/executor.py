"""Running a node's callbacks with little work between them.

For each callback rclpy's executor builds a new wait set of all the node's entities, a task and
several context managers, which costs several times what a control step does. This one keeps a
wait set of the entities that we made. rclpy's own, such as the parameter services, are left to
the stock code, five times a second.
"""

import gc
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.timer import Timer

_HOUSEKEEPING_SEC = 0.2
_HOUSEKEEPING_TYPES = ("rcl_interfaces", "type_description_interfaces")


def spin(node: Node, until: Callable[[], bool], guests: Sequence[Node] = ()) -> None:
    """Run callbacks, none of which may be a coroutine, until `until` holds.

    Those of `guests` may have to wait for a fifth of a second.
    """
    gc.freeze()  # or a full collection would hold a period up for tens of milliseconds
    executor = _LeanExecutor(node)
    for guest in guests:
        executor.add_node(guest)
    try:
        while not until():
            executor.run_ready()
    finally:
        for each in (node, *guests):
            executor.remove_node(each)
        executor.shutdown()


class _LeanExecutor(SingleThreadedExecutor):
    def __init__(self, node: Node) -> None:
        super().__init__(context=node.context)
        self._node = node
        self._stale = True
        self._housekeeping_due = 0.0
        self.add_node(node)

    def wake(self) -> None:
        """The node calls this whenever it gains or loses an entity."""
        self._stale = True

    def create_task(self, callback: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        """A future's callbacks run as soon as its reply is taken."""
        callback(*args, **kwargs)

    def can_execute(self, entity: Any) -> bool:
        """What the stock code may wait on."""
        return entity not in self._ours and bool(super().can_execute(entity))

    def run_ready(self) -> None:
        if self._stale:
            self._collect()
        wait_set = self._wait_set
        wait_set.clear_entities()
        for add, handle in self._additions:
            add(handle)
        wait_set.wait(int(_HOUSEKEEPING_SEC * 1e9))
        for kind, take, entities in self._kinds:
            for pointer in wait_set.get_ready_entities(kind):
                if self._stale:  # a callback may have destroyed this entity
                    self._collect()
                entity = entities[pointer]
                if entity in self._ours:
                    _run(take(entity))
        if time.monotonic() >= self._housekeeping_due:
            self._keep_house()

    def _collect(self) -> None:
        node, self._stale = self._node, False
        services = [
            service
            for service in node.services
            if not service.srv_type.__module__.startswith(_HOUSEKEEPING_TYPES)
        ]
        # Timers come last, so that a deadline sees the messages that met it.
        kinds = [
            ("client", self._take_client, list(node.clients)),
            ("subscription", self._take_subscription, list(node.subscriptions)),
            ("service", self._take_service, services),
            ("guard_condition", self._take_guard_condition, list(node.guards)),
            ("timer", _fire, list(node.timers)),
        ]
        count = {kind: len(entities) for kind, _, entities in kinds}
        order = ("subscription", "guard_condition", "timer", "client", "service")
        self._wait_set = rclpy_implementation.WaitSet(
            *(count[kind] for kind in order), 0, node.context.handle
        )
        self._additions = [
            (getattr(self._wait_set, f"add_{kind}"), entity.handle)
            for kind, _, entities in kinds
            for entity in entities
        ]
        self._kinds = [
            (kind, take, {entity.handle.pointer: entity for entity in entities})
            for kind, take, entities in kinds
            if entities
        ]
        self._ours = {entity for _, _, entities in kinds for entity in entities}

    def _keep_house(self) -> None:
        self._housekeeping_due = time.monotonic() + _HOUSEKEEPING_SEC
        with suppress(TimeoutException):
            while True:
                task = self.wait_for_ready_callbacks(timeout_sec=0)[0]
                task()
                task.result()


def _fire(timer: Timer) -> None:
    """rclpy would inspect the callback's signature each time. An earlier one may have reset it."""
    if timer.is_ready():
        timer.handle.call_timer()
        timer.callback()


def _run(work: Callable[[], Any] | None) -> None:
    """rclpy wraps each callback in a coroutine, which finishes in one step."""
    if work is not None:
        with suppress(StopIteration):
            work().send(None)
