"""The economy and the customers: how much is bought, and from whom."""

import math
from collections.abc import Sequence

import numpy as np

from prsrl_ros.plants.business.firm import Firm

COMPANIES = 6
MARKET_SIZE = 360.0  # at the usual price and marketing effort
USUAL_PRICE = 100.0
USUAL_MATERIAL_PRICE = 25.0
SEASONS = (0.96, 1.0, 0.99, 1.05)
SWITCHING_SHARE = 0.5  # of the customers who meet an empty shelf


def price_pull(price: float) -> float:
    """How a price attracts customers: 1 at the usual price, and ever more elastic above it."""
    relative = price / USUAL_PRICE
    return math.pow(relative, -(2.0 + 2.5 * relative))


class Market:
    """All that is random in the business plant."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self.quarter = 0
        cycle, material = self._shocks(2)
        self._cycle, self._material_cycle = 0.01 * cycle, 0.02 * material

    @property
    def index(self) -> float:
        """The season and the business cycle, as a multiple of usual demand."""
        return SEASONS[self.quarter % len(SEASONS)] * math.exp(self._cycle)

    @property
    def material_price(self) -> float:
        return USUAL_MATERIAL_PRICE * math.exp(self._material_cycle)

    def trade(self, firms: Sequence[Firm]) -> list[tuple[float, float]]:
        """Play out the quarter; for each firm, the units sold and the share of orders filled."""
        *tastes, cycle, material = self._shocks(COMPANIES + 2)
        pulls = [
            firm.appeal * price_pull(firm.price) * math.exp(0.02 * taste)
            for firm, taste in zip(firms, tastes, strict=True)
        ]
        stocks = [firm.accounts.goods.units for firm in firms]
        sales = _share_out(self._demand(firms), pulls, stocks)
        self._cycle = 0.5 * self._cycle + 0.01 * cycle
        self._material_cycle = 0.7 * self._material_cycle + 0.015 * material
        self.quarter += 1
        return sales

    def _demand(self, firms: Sequence[Firm]) -> float:
        cheapness = sum(USUAL_PRICE / firm.price for firm in firms) / COMPANIES
        marketing = sum(firm.effort.advertising + firm.effort.sales_network for firm in firms)
        research = sum(firm.effort.research for firm in firms)
        awareness = math.pow((100 + marketing / COMPANIES) / 600, 0.10)
        novelty = math.pow((100 + research / COMPANIES) / 300, 0.05)
        return MARKET_SIZE * self.index * cheapness * awareness * novelty

    def _shocks(self, count: int) -> list[float]:
        return [min(max(draw, -3.0), 3.0) for draw in self._rng.standard_normal(count).tolist()]


def _share_out(demand: float, pulls: list[float], stocks: list[float]) -> list[tuple[float, float]]:
    """Share demand by pull; some unserved customers then try once more, at firms with stock."""
    orders_per_pull = demand / sum(pulls)
    orders = [orders_per_pull * pull for pull in pulls]
    filled = list(map(min, orders, stocks))
    switching = SWITCHING_SHARE * (sum(orders) - sum(filled))
    open_pull = sum(
        pull for pull, stock, sold in zip(pulls, stocks, filled, strict=True) if stock > sold
    )
    switching_per_pull = switching / open_pull if open_pull else 0.0
    return [
        (min(stock, sold + switching_per_pull * pull), sold / ordered)
        for pull, stock, sold, ordered in zip(pulls, stocks, filled, orders, strict=True)
    ]
