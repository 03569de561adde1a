"""The teacher and the five rivals. Each picks a price and a budget; `plan` does the rest."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from prsrl_ros.learning.experience import Array
from prsrl_ros.plants.business.market import COMPANIES, MARKET_SIZE, USUAL_PRICE, price_pull
from prsrl_ros.plants.business.quantities import OPENING_BUDGET, Budget, Decisions, Report

CASH_RESERVE = 1000.0


@dataclass(frozen=True, kw_only=True)
class Strategy:
    """A way to run a company that needs no memory, so that it can advise at any step."""

    price: Callable[[Report], float]
    budget: Budget | None  # None copies the mean of the other companies
    stock_cover: float  # stock to hold, as a share of the forecast
    capacity_margin: float  # capacity to hold, as a multiple of the forecast
    staff_margin: float = 1.0

    def plan(self, report: Report, others_budget: Budget = OPENING_BUDGET) -> Decisions:
        """Forecast demand, top up the stocks, move staff halfway to need, and borrow for cash."""
        price = self.price(report)
        usual_demand = _usual_demand(report, price)
        wanted = usual_demand * report.market_index * (1 + self.stock_cover)
        production = min(max(wanted - report.finished_stock, 0.0), report.capacity)
        staff_needed = self.staff_margin * usual_demand / report.productivity
        return Decisions(
            price,
            *(self.budget or others_budget),
            production=production,
            material_order=production * (1 + self.stock_cover) - report.material_stock,
            staff=(report.staff + staff_needed) / 2,
            target_capacity=self.capacity_margin * usual_demand,
            loan=CASH_RESERVE - report.net_liquidity,
        ).within_bounds()


TEACHER = Strategy(
    price=lambda report: report.material_price + 77,
    budget=OPENING_BUDGET,
    stock_cover=0.20,
    capacity_margin=1.35,
    staff_margin=1.08,
)

RIVALS = {
    "discounter": Strategy(
        price=lambda report: max(0.93 * report.rival_price, report.material_price + 67),
        budget=Budget(150.0, 200.0, 60.0, 140.0),
        stock_cover=0.05,
        capacity_margin=1.10,
    ),
    "innovator": Strategy(
        price=lambda report: 1.07 * report.rival_price,
        budget=Budget(250.0, 150.0, 450.0, 100.0),
        stock_cover=0.15,
        capacity_margin=1.20,
    ),
    "marketer": Strategy(
        price=lambda report: report.material_price + 80,
        budget=Budget(600.0, 350.0, 120.0, 80.0),
        stock_cover=0.15,
        capacity_margin=1.20,
    ),
    "follower": Strategy(
        price=lambda report: report.rival_price,
        budget=None,
        stock_cover=0.10,
        capacity_margin=1.15,
    ),
    "steady": Strategy(
        price=lambda _report: USUAL_PRICE,
        budget=Budget(250.0, 200.0, 200.0, 80.0),
        stock_cover=0.20,
        capacity_margin=1.25,
    ),
}


def business_teacher(state: ArrayLike) -> Array:
    """A cautious manager: a high price, small budgets and slack everywhere."""
    return np.array(TEACHER.plan(Report._make(np.asarray(state).tolist())))


def _usual_demand(report: Report, price: float) -> float:
    """The forecast at a market index of 1, if the rivals keep their prices."""
    rivals = COMPANIES - 1
    pull = report.relative_appeal * price_pull(price)
    share = pull / (pull + rivals * price_pull(report.rival_price))
    harmonic_mean_price = COMPANIES / (1 / price + rivals / report.rival_price)
    return MARKET_SIZE * USUAL_PRICE / harmonic_mean_price * share
