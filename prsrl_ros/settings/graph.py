"""Settings of the ROS graph and of real time."""

from dataclasses import dataclass

from prsrl_ros.settings.run import NODES
from prsrl_ros.settings.schema import setting


@dataclass(frozen=True, kw_only=True)
class GraphSettings:
    """Graph"""

    namespace: str = setting("", "The ROS namespace of every node")
    network: bool = setting(False, "Let a simulated plant's graph leave this machine", once=True)
    nodes: tuple[str, ...] = setting(
        (),
        "Start only these nodes, because the rest run elsewhere",
        choices=NODES,
        argument_only=True,
    )
    timeout_sec: float = setting(
        60.0, "How long a node is awaited before the run aborts", unit="s", above=0
    )


@dataclass(frozen=True, kw_only=True)
class RealtimeSettings:
    """Real time"""

    realtime: bool = setting(False, "Do not let a simulated plant wait for commands")
    armed: bool = setting(
        False, "On hardware, let the learner act once the checks pass", argument_only=True
    )
    inline: bool | None = setting(
        None, "Run the policy inside the bridge or plant; auto does so in a deployment", once=True
    )
    rate_hz: float | None = setting(
        None, "The steps a second of a simulated plant; auto is its own rate", above=0, at_most=1000
    )
    deadline: float = setting(
        0.5, "How long the arbiter waits for commands", unit="periods", above=0, at_most=0.9
    )
    stop_command: tuple[float, ...] = setting(
        (), "What a simulated plant gets when the teacher is silent; needed in real time"
    )
    use_sim_time: bool = setting(False, "On hardware, keep time by /clock")
