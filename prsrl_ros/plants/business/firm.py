"""One company's operations: its reputation, its workforce and its production."""

from dataclasses import dataclass, field

from prsrl_ros.plants.business.accounts import Accounts
from prsrl_ros.plants.business.quantities import OPENING_BUDGET, Budget, Decisions

BUILD_UP_RATES = Budget(advertising=0.5, sales_network=0.4, research=0.25, training=0.25)
SERVICE_MEMORY_RATE = 0.3

OVERHEAD = 1300.0
WAGE = 5.0
OVERTIME_PAY = 1.5  # as a multiple of the wage
MAX_WORKLOAD = 1.25  # as a multiple of normal hours
HIRING_COST = 1.0
FIRING_COST = 1.5
RUSH_PREMIUM = 0.3  # on material that was needed but not ordered
RESCHEDULING_COST = 3.0  # for each unit that was scheduled but not made


@dataclass(slots=True)
class Firm:
    """A quarter is `produce`, then the market's verdict, then `settle`."""

    accounts: Accounts = field(default_factory=Accounts)
    price: float = 100.0
    staff: float = 250.0
    budget: Budget = OPENING_BUDGET  # the last quarter's
    effort: Budget = OPENING_BUDGET  # the smoothed budget, which is what takes effect
    service: float = 1.0  # the smoothed share of orders that were filled

    @property
    def productivity(self) -> float:
        return 0.22 * (1 + 0.4 * self.effort.training / (self.effort.training + 100))

    @property
    def appeal(self) -> float:
        appeal: float = (
            (1 + self.effort.advertising / 100) ** 0.25
            * (1 + self.effort.sales_network / 100) ** 0.18
            * (1 + self.effort.research / 100) ** 0.18
            * self.service**0.3
        )
        return appeal

    def produce(self, decisions: Decisions, material_price: float) -> None:
        """Spend the budget, hire or fire, buy material and make what the factory and staff can."""
        self.price = decisions.price
        self._spend(decisions.budget)
        accounts = self.accounts
        most = min(accounts.capacity, MAX_WORKLOAD * decisions.staff * self.productivity)
        made = min(decisions.production, most)
        self._employ(decisions.staff, needed=made / self.productivity)
        rushed = max(made - accounts.materials.units - decisions.material_order, 0.0)
        accounts.buy_materials(decisions.material_order + rushed, material_price)
        accounts.pay(RUSH_PREMIUM * material_price * rushed)
        accounts.pay(RESCHEDULING_COST * (decisions.production - made))
        accounts.manufacture(made)

    def settle(self, decisions: Decisions, sold: float, fill_rate: float) -> tuple[float, bool]:
        """Deliver, invest and close the books; return the profit and whether it is bankruptcy."""
        self.service += SERVICE_MEMORY_RATE * (fill_rate - self.service)
        self.accounts.sell(sold, self.price)
        self.accounts.age_stocks()
        self.accounts.invest(decisions.target_capacity)
        self.accounts.borrow(decisions.loan)
        return self.accounts.close_quarter()

    def _spend(self, budget: Budget) -> None:
        self.budget = budget
        self.effort = Budget._make(
            effort + rate * (spent - effort)
            for effort, rate, spent in zip(self.effort, BUILD_UP_RATES, budget, strict=True)
        )
        self.accounts.pay(OVERHEAD + sum(budget))

    def _employ(self, staff: float, needed: float) -> None:
        hired, self.staff = staff - self.staff, staff
        self.accounts.pay(HIRING_COST * hired if hired > 0 else FIRING_COST * -hired)
        self.accounts.pay(WAGE * (staff + OVERTIME_PAY * max(needed - staff, 0.0)))
