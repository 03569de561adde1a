"""The business game as a plant: the learner runs one company against five rivals."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from prsrl_ros.errors import RunError
from prsrl_ros.learning.experience import EMPTY, Array
from prsrl_ros.plants.business import quantities
from prsrl_ros.plants.business.firm import Firm
from prsrl_ros.plants.business.market import COMPANIES, Market
from prsrl_ros.plants.business.quantities import Budget, Decisions, Report
from prsrl_ros.plants.business.strategies import RIVALS
from prsrl_ros.plants.checks import finite_vector, horizon
from prsrl_ros.spec import Spec


class Business:
    """Run a company for `steps` quarters.

    Actions: the ten `Decisions`, in real units, clipped to their bounds.
    States: the twelve entries of the company's `Report`. The rivals' books are hidden.
    Reward: the quarter's net profit in k€.
    Start: all six companies have the same books. Nothing carries over between episodes.
    End: a failure, with no further penalty, when a quarter's loss exceeds 10% of net assets.
    """

    spec = Spec(
        state_names=Report._fields,
        state_units=quantities.REPORT_UNITS,
        action_names=Decisions._fields,
        action_units=quantities.DECISION_UNITS,
        action_low=tuple(quantities.LOWEST),
        action_high=tuple(quantities.HIGHEST),
        period_sec=0.1,  # How fast quarters are played in real time.
    )
    carry: Array = EMPTY

    def __init__(self, steps: int = 52) -> None:
        self.steps = horizon(steps)
        self._rng = np.random.default_rng()
        self.reset()

    def reset(self, *, seed: int | None = None) -> tuple[Array, dict[str, Any]]:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self.market = Market(self._rng)
        self.firms = [Firm() for _ in range(COMPANIES)]  # The learner's is the first.
        self._ended = False
        return self._publish_reports(), {}

    def step(self, action: ArrayLike) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if self._ended:
            raise RunError("the business episode has ended: reset it before the next step")
        own = Decisions._make(finite_vector("action", action, Decisions._fields).tolist())
        plans = [own.within_bounds(), *self._rival_plans()]
        for firm, plan in zip(self.firms, plans, strict=True):
            firm.produce(plan, self.market.material_price)
        sales = self.market.trade(self.firms)
        (profit, failed), *rival_results = (
            firm.settle(plan, *sale)
            for firm, plan, sale in zip(self.firms, plans, sales, strict=True)
        )
        for rival, (_, bankrupt) in zip(self.firms[1:], rival_results, strict=True):
            if bankrupt:
                rival.accounts.restore_capital()
        self._ended = failed or self.market.quarter == self.steps
        return self._publish_reports(), profit, failed, self._ended and not failed, {}

    def _rival_plans(self) -> list[Decisions]:
        budgets = zip(*(firm.budget for firm in self.firms), strict=True)
        others_budgets = map(Budget._make, zip(*map(_mean_of_others, budgets), strict=True))
        _, *views = zip(self._reports, others_budgets, strict=True)
        return [rival.plan(*view) for rival, view in zip(RIVALS.values(), views, strict=True)]

    def _publish_reports(self) -> Array:
        """Draw up every company's report, and return the learner's."""
        appeals = tuple(firm.appeal for firm in self.firms)
        rival_prices = _mean_of_others(tuple(firm.price for firm in self.firms))
        self._reports = [
            Report(
                net_assets=firm.accounts.equity,
                net_liquidity=firm.accounts.cash - firm.accounts.loan,
                financial_expenses=firm.accounts.financial_expenses,
                material_price=self.market.material_price,
                material_stock=firm.accounts.materials.units,
                finished_stock=firm.accounts.goods.units,
                capacity=firm.accounts.capacity,
                staff=firm.staff,
                productivity=firm.productivity,
                relative_appeal=appeal / rival_appeal,
                rival_price=rival_price,
                market_index=self.market.index,
            )
            for firm, appeal, rival_appeal, rival_price in zip(
                self.firms, appeals, _mean_of_others(appeals), rival_prices, strict=True
            )
        ]
        return np.array(self._reports[0])


def _mean_of_others(values: tuple[float, ...]) -> list[float]:
    total, others = sum(values), len(values) - 1
    return [(total - value) / others for value in values]
