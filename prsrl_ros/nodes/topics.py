"""The graph's own topics: each one's name, type and quality of service."""

from dataclasses import dataclass
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Float64MultiArray, String

from prsrl_interfaces import msg

MOST_KEPT = 400
"""Fast DDS 2.14.6 and 3.2.4 onwards keep no more than this of a topic, whatever its depth."""


@dataclass(frozen=True)
class Topic:
    name: str
    type: Any
    kept: int = 0  # how many messages a subscriber that joins late can still get

    def qos(self, *, history: bool = True) -> QoSProfile:
        """Reliable. Without `history`, a subscriber gets only what is recent."""
        if self.kept and history:
            return QoSProfile(depth=self.kept, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        return QoSProfile(depth=10)


OBSERVATION = Topic("observation", msg.Observation, kept=MOST_KEPT)
COMMAND = Topic("command", msg.Command, kept=MOST_KEPT)
DECISION = Topic("decision", msg.Decision, kept=MOST_KEPT)
EPISODE_RESULT = Topic("episode_result", msg.EpisodeResult, kept=MOST_KEPT)
PROGRESS = Topic("progress", msg.EpisodeResult)
CASE_BASE_STATUS = Topic("case_base_status", msg.CaseBaseStatus, kept=100)
EVENTS = Topic("events", msg.Event, kept=100)
RUN_STATUS = Topic("run_status", msg.RunStatus, kept=1)
ADVICE = Topic("advice", msg.Command)
DRIVER = Topic("driver", String, kept=1)
STATE = Topic("state", Float64MultiArray)
APPLIED = Topic("applied", Float64MultiArray)
HUMAN_COMMAND = Topic("human_command", Float64MultiArray)
DIAGNOSTICS = Topic("/diagnostics", DiagnosticArray)

ADVISE_SERVICE = "advise"
QUERY_SERVICE = "query"
