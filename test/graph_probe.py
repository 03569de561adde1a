"""A node inside the test's process that listens, publishes and calls services."""

import os
import threading
import time

import rclpy
from graph_harness import wait_until
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import SetBool, Trigger

from prsrl_interfaces.msg import Decision


class Probe:
    def __init__(self, lab):
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        os.environ.pop("ROS_STATIC_PEERS", None)
        self._context = rclpy.Context()
        rclpy.init(
            args=[],
            context=self._context,
            domain_id=lab.domain,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.node = rclpy.create_node(
            "probe", context=self._context, start_parameter_services=False
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._open = True
        self._thread = threading.Thread(target=self._spin)
        self._thread.start()

    def _spin(self):
        while self._open:
            self._executor.spin_once(timeout_sec=0.1)

    def listen(self, kind, topic, qos=1000):
        """A list that grows with the topic's messages."""
        heard = []
        self.node.create_subscription(kind, topic, lambda message: heard.append(message), qos)  # noqa: PLW0108
        return heard

    def decisions(self):
        return Decisions(self.listen(Decision, "decision"))

    def repeat(self, kind, topic, make, rate_hz=20, qos=10):
        """Publish what `make` gives, unless that is None."""
        publisher = self.node.create_publisher(kind, topic, qos)

        def publish():
            if (message := make()) is not None:
                publisher.publish(message)

        self.node.create_timer(1 / rate_hz, publish)

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        wait_until(client.service_is_ready, f"the {service} service")
        for _ in range(6):  # a reply is lost if the server has not found this client yet
            future, deadline = client.call_async(kind.Request(**fields)), time.monotonic() + 5
            while not future.done() and time.monotonic() < deadline:
                time.sleep(0.01)
            if future.done():
                return future.result()
        raise AssertionError(f"no reply from {service}")

    def switch(self, service, on=True):
        return self.call(SetBool, service, data=on)

    def trigger(self, service):
        return self.call(Trigger, service)

    def set(self, node, name, value):
        parameter = Parameter(name, value=value).to_parameter_msg()
        return self.call(SetParameters, f"{node}/set_parameters", parameters=[parameter]).results[0]

    def get(self, node, name):
        reply = self.call(GetParameters, f"{node}/get_parameters", names=[name])
        return parameter_value_to_python(reply.values[0])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._open = False
        self._thread.join()
        self.node.destroy_node()
        self._context.shutdown()


class Decisions:
    """The decision topic, read from the present onwards."""

    def __init__(self, heard):
        self.all = heard

    def until(self, source=None, reason=None, timeout=60):
        start = len(self.all)

        def first():
            fresh = self.all[start:]
            return next(
                (d for d in fresh if source in (None, d.source) and reason in (None, d.reason)),
                None,
            )

        return wait_until(first, f"a decision with source {source} and reason {reason}", timeout)

    def next(self, count, skip=0):
        start = len(self.all) + skip
        wait_until(lambda: len(self.all) >= start + count, f"{count} decisions")
        return self.all[start : start + count]

    def sources(self, count, skip=3):
        return {decision.source for decision in self.next(count, skip)}
