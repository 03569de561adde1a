import numpy as np
import pytest
from survey_toys import Toy, episode

from prsrl_ros.learning.experience import Source
from prsrl_ros.learning.policy import Situation
from prsrl_ros.learning.survey.network import clone

STATES = np.linspace(-1, 1, 31)
TAUGHT = episode(STATES, actions=-0.4 * STATES[:-1])


def evolved(judge, episodes, **changes):
    """The leader's action in state 0, if `judge(action, turn)` describes each episode."""
    toy = Toy(method="evolution", **changes).learn(TAUGHT)
    for turn in range(episodes):
        toy.learn(episode([0, 0], **{"by": Source.LEARNER} | judge(toy.suggest(0).action[0], turn)))
    return toy.knowledge.best.suggest(Situation(np.zeros(1))).action[0]


def test_the_teacher_acts_until_it_is_cloned_and_the_clones_add_no_noise():
    toy = Toy(method="evolution").learn(episode(STATES[:12], actions=-0.4 * STATES[:11]))
    assert toy.risks(-1) == [1]
    toy.learn(TAUGHT)
    for _ in range(6):
        assert toy.choose(0.5).action == pytest.approx(-0.2, abs=0.005)
        assert toy.choose(0.5).action == toy.choose(0.5).action
        toy.learn(episode([0, 0], by=Source.LEARNER))


def test_a_mutation_moves_the_action_by_its_size():
    rng = np.random.default_rng(0)
    states = rng.normal(size=(200, 3)) * [1e-3, 1, 1e3]
    (parent,) = clone(states, 0.1 * states[:, 1:2], 1, rng)
    moves = [parent.mutated(0.02, rng).actions(states) - parent.actions(states) for _ in range(300)]
    assert np.sqrt(np.mean(np.square(moves))) == pytest.approx(0.02, rel=0.15)


def test_evolution_finds_the_top_of_a_parabola():
    best = evolved(lambda action, _: {"rewards": -((action - 0.3) ** 2)}, 100)
    assert best == pytest.approx(0.3, abs=0.02)


RESCUE = {"by": [Source.LEARNER, Source.HUMAN]}


@pytest.mark.parametrize("mishap", [{"failed": True}, RESCUE, RESCUE | {"valid": [True, False]}])
def test_a_failure_or_a_rescue_never_leads_whatever_it_returns(mishap):
    toy = Toy(method="evolution").learn(TAUGHT)
    for _ in range(80):
        action = toy.suggest(0).action[0]
        how = {"by": Source.LEARNER} | (mishap if action > 0.1 else {})
        toy.learn(episode([0, 0, 0], action, **how))
    assert 0.08 < toy.knowledge.best.suggest(Situation(np.zeros(1))).action[0] <= 0.1


def test_a_network_is_not_judged_by_an_episode_in_which_the_teacher_went_missing():
    toy = Toy(method="evolution").learn(TAUGHT)
    toy.learn(episode([0, 0, 0], by=[Source.LEARNER, Source.FALLBACK], valid=[True, False]))
    assert not toy.knowledge.ranked
    assert toy.learn(episode([0, 0, 0], by=Source.LEARNER)).knowledge.ranked


def test_the_criterion_decides_between_a_gamble_and_a_sure_return():
    def gamble(action, turn):  # a higher action has a higher mean, and a lower worst case
        return {"rewards": action * (4 if turn % 3 else -2) - action**2}

    assert evolved(gamble, 150, trials=3) > 0.2
    assert abs(evolved(gamble, 150, criterion="worst_case")) < 0.02
