"""What a company sees and decides. Money is in k€, goods in thousands, prices in € a unit."""

from typing import NamedTuple


class Report(NamedTuple):
    """What a company knows at the start of a quarter: the plant's state."""

    net_assets: float
    net_liquidity: float  # cash less the loan
    financial_expenses: float
    material_price: float
    material_stock: float
    finished_stock: float
    capacity: float
    staff: float
    productivity: float
    relative_appeal: float  # as a multiple of the rivals' mean
    rival_price: float  # the rivals' mean in the last quarter
    market_index: float


class Budget(NamedTuple):
    """The spending whose effect builds up over several quarters."""

    advertising: float
    sales_network: float
    research: float
    training: float


class Decisions(NamedTuple):
    """What a company decides for a quarter: the plant's action."""

    price: float
    advertising: float
    sales_network: float
    research: float
    training: float
    production: float
    material_order: float
    staff: float
    target_capacity: float
    loan: float

    @property
    def budget(self) -> Budget:
        return Budget(self.advertising, self.sales_network, self.research, self.training)

    def within_bounds(self) -> "Decisions":
        return Decisions._make(map(min, map(max, self, LOWEST), HIGHEST))


REPORT_UNITS = (
    *("kEUR", "kEUR", "kEUR", "EUR/unit", "kunit", "kunit", "kunit/quarter", "person"),
    *("kunit/person", "1", "EUR/unit", "1"),
)
DECISION_UNITS = (
    *("EUR/unit", "kEUR", "kEUR", "kEUR", "kEUR"),
    *("kunit", "kunit", "person", "kunit/quarter", "kEUR"),
)
LOWEST = Decisions(70.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 100.0, 40.0, 0.0)
HIGHEST = Decisions(130.0, 1200.0, 900.0, 900.0, 400.0, 160.0, 160.0, 550.0, 160.0, 16000.0)

OPENING_BUDGET = Budget(250.0, 180.0, 180.0, 70.0)
