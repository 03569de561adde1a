"""CPU time of the guided method's updates and queries, on the helicopter with a full case base."""

import time
from dataclasses import replace

import numpy as np
from learning import built_in
from threadpoolctl import threadpool_limits

from prsrl_ros import training
from prsrl_ros.learning.experience import EMPTY
from prsrl_ros.learning.guided import GuidedImprover, known
from prsrl_ros.learning.policy import Situation

CASES = 50_000


def filled(knowledge, rng):
    """`knowledge` at full noise, with jittered copies of its cases up to CASES."""
    cases = knowledge.candidate.cases
    rows = rng.integers(len(cases), size=CASES - len(cases))
    states = rng.normal(cases.states[rows], 0.02)
    cases = cases.extended(states, cases.actions[rows], cases.values[rows])
    return replace(knowledge.revised(cases=cases, noise=1.0), teachers_turn=False)


def main():
    problem, rng = built_in("helicopter", episodes=14, eta=CASES), np.random.default_rng(0)
    run = list(training.episodes(problem))
    improver, updates, queries = GuidedImprover(problem.settings, problem.task), [], []
    for before, after in zip(run[-4:], run[-3:], strict=False):
        knowledge = filled(before.knowledge, rng)
        episode = known.located(knowledge.candidate, after.flight[0])
        started = time.process_time()
        policy = improver.update(knowledge, episode, rng).policy
        policy.suggest(Situation(episode.states[0]))  # the first query builds the index
        updates.append(time.process_time() - started)

        started, memory = time.process_time(), EMPTY
        for state, applied in zip(episode.states[1:], episode.actions, strict=True):
            memory = policy.suggest(state, applied, memory).memory
        queries.append((time.process_time() - started) / len(episode))
    print(f"slowest update {max(updates):.2f} s, mean query {1e6 * np.mean(queries):.0f} µs")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
