"""Bayesian optimisation of the teacher's gains by Optuna's Gaussian-process sampler."""

import warnings
from collections.abc import Sequence

import numpy as np
import optuna
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel

from benchmarks.peers.suite.gains import TUNABLE
from benchmarks.suite.flying import flights
from prsrl_ros.learning.experience import Array

TRIALS = 30  # In each study.
OPENING_TRIALS = 5  # The teacher's gains and random ones, or else the former study's best.
WORST_SCORE = 3.0  # Times the first trial's cost. A failure scores this, and nothing scores worse.


class Retuning:
    """Minimises the logarithm of the cost, in one study for each call of `learn`."""

    def __init__(self, name: str, seed: int, *, repeat: bool) -> None:
        """With `repeat`, every trial of a study flies the same episodes, noise and all."""
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._plant, self._repeat, self._seed = TUNABLE[name](), repeat, seed
        self._space = {
            gain: optuna.distributions.FloatDistribution(*bounds, log=True)
            for gain, bounds in self._plant.RANGES.items()
        }
        self._ranked = [self._plant.factors]

    def learn(self, episodes: Sequence[int]) -> Array:
        """A row for each episode, as `flights` gives."""
        sampler = optuna.samplers.GPSampler(seed=self._seed, n_startup_trials=OPENING_TRIALS)
        self._study = optuna.create_study(sampler=sampler)
        for factors in self._ranked[:OPENING_TRIALS]:
            self._study.enqueue_trial(factors)
        shares, rows = np.reshape(episodes, (TRIALS, -1)).tolist(), []
        for share in [shares[0]] * TRIALS if self._repeat else shares:
            trial = self._study.ask(self._space)
            self._plant.factors = trial.params
            rows.append(flown := flights(self._plant, None, share))
            worst = -WORST_SCORE * rows[0][:, 0].mean()
            costs = np.where(flown[:, 1], worst, -flown[:, 0])
            self._study.tell(trial, np.log(min(costs.mean(), worst)))
        self._ranked = [trial.params for trial in sorted(self._study.trials, key=lambda x: x.value)]
        return np.vstack(rows)

    def deploy(self, episodes: Sequence[int]) -> list[Array]:
        """The flights of the trial that scored best, and of the best once luck is smoothed out."""
        deployed = []
        for number in {self._study.best_trial.number, self._smoothed_best()}:
            self._plant.factors = self._study.trials[number].params
            deployed.append(flights(self._plant, None, episodes))
        return deployed

    def _smoothed_best(self) -> int:
        trials = self._study.trials
        tried = np.log([[trial.params[gain] for gain in self._space] for trial in trials])
        kernel = 1.0 * Matern(np.ones(len(self._space)), (0.1, 100), nu=2.5) + WhiteKernel(0.1)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            fit = GaussianProcessRegressor(kernel, normalize_y=True)
            fit.fit(tried, [trial.value for trial in trials])
        return int(fit.predict(tried).argmin())
