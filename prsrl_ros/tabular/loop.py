"""The one loop that every method runs in."""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.errors import unknown
from prsrl_ros.tabular import q_learning
from prsrl_ros.tabular.ergodic import Moldovan
from prsrl_ros.tabular.options import parse_options
from prsrl_ros.tabular.world import WORLDS, Floats, Outcome, World

Agent = q_learning.QLearning | Moldovan

METHODS: dict[str, type[Agent]] = {
    "q_learning": q_learning.QLearning,
    "pi_reuse": q_learning.PiReuse,
    "heger": q_learning.Heger,
    "gaskett": q_learning.Gaskett,
    "mihatsch": q_learning.Mihatsch,
    "geibel": q_learning.Geibel,
    "clouse": q_learning.Clouse,
    "law": q_learning.Law,
    "moldovan": Moldovan,
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Run:
    """What was learned, and what learning it cost."""

    agent: Agent
    policy: Floats  # (states, actions): the chances of acting, without exploration or advice
    outcome: Outcome  # of that policy
    returns: Floats  # (episodes,), while learning
    failures: int  # episodes that ended in an error state
    teacher_share: float  # of all steps


def learn(method: str, /, world: World | str = "grid", **settings: object) -> Run:
    """Run one of `METHODS` on a world, or on one of `WORLDS` by name. See `Options`."""
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if isinstance(world, str):
        if world not in WORLDS:
            raise unknown("world", world, WORLDS)
        world = WORLDS[world]
    options = parse_options(settings)
    world_rng, agent_rng = np.random.default_rng(options.seed).spawn(2)
    agent = METHODS[method](world, options, agent_rng)
    ends = world.ends

    returns = np.zeros(options.episodes)
    failures = steps = advised_steps = 0
    for episode in range(options.episodes):
        state = world.start
        for step in range(options.steps):
            action, advised = agent.act(state, step)
            following = q_learning.draw_from(world.transitions[state, action], world_rng)
            reward = world.rewards[state, action, following]
            agent.update(state, action, reward, following)
            returns[episode] += reward
            steps += 1
            advised_steps += advised
            state = following
            if ends[state]:
                break
        failures += state in world.errors

    policy = agent.policy()
    return Run(
        agent=agent,
        policy=policy,
        outcome=world.evaluate(policy, options.steps),
        returns=returns,
        failures=failures,
        teacher_share=advised_steps / steps,
    )
