"""A company's books: stocks at average cost, the factory, finance, tax and dividends."""

from dataclasses import dataclass, field

CAPITAL = 8000.0  # Net assets above this are paid out, so the danger of bankruptcy never fades.
BANKRUPTCY_LOSS = 0.10  # of opening net assets, in one quarter
TAX_RATE = 0.25

LOAN_RATE = 0.012  # Rates are for a quarter.
LOAN_RISK_PREMIUM = 0.003  # for each multiple of the capital that is borrowed
OVERDRAFT_RATE = 0.05
DEPOSIT_RATE = 0.002

CAPACITY_COST = 150.0
DEPRECIATION_RATE = 0.025
MAX_INVESTMENT = 3000.0


@dataclass(slots=True)
class Stock:
    """Goods in store, valued at the average cost of their material."""

    waste_rate: float
    storage_price: float
    units: float = 8.0
    value: float = 200.0

    def add(self, units: float, value: float) -> None:
        self.units += units
        self.value += value

    def take(self, units: float) -> float:
        """Remove `units` and return their value."""
        value = self.value * units / max(self.units, 1e-9)
        self.add(-units, -value)
        return value

    def age(self) -> tuple[float, float]:
        """Keep the stock for a quarter; return the storage bill and the value written off."""
        bill, written_off = self.storage_price * self.units, self.waste_rate * self.value
        self.add(-self.waste_rate * self.units, -written_off)
        return bill, written_off


@dataclass(slots=True)
class Accounts:
    """Cash and equity are booked separately, so that `imbalance` is a real check."""

    materials: Stock = field(default_factory=lambda: Stock(waste_rate=0.05, storage_price=1.0))
    goods: Stock = field(default_factory=lambda: Stock(waste_rate=0.10, storage_price=2.0))
    factory: float = 12000.0
    cash: float = 1000.0
    loan: float = 5400.0
    equity: float = CAPITAL
    financial_expenses: float = 75.0
    earnings: float = 0.0  # so far in this quarter, before interest and tax

    @property
    def capacity(self) -> float:
        return self.factory / CAPACITY_COST

    @property
    def imbalance(self) -> float:
        """Assets less liabilities and equity: zero but for rounding."""
        assets = self.cash + self.materials.value + self.goods.value + self.factory
        return assets - self.loan - self.equity

    def pay(self, expense: float) -> None:
        self.cash -= expense
        self.earnings -= expense

    def buy_materials(self, units: float, price: float) -> None:
        self.materials.add(units, units * price)
        self.cash -= units * price

    def manufacture(self, units: float) -> None:
        self.goods.add(units, self.materials.take(units))

    def sell(self, units: float, price: float) -> None:
        self.cash += units * price
        self.earnings += units * price - self.goods.take(units)

    def age_stocks(self) -> None:
        for stock in (self.materials, self.goods):
            bill, written_off = stock.age()
            self.pay(bill)
            self.earnings -= written_off

    def invest(self, target_capacity: float) -> None:
        """Depreciate the factory and build towards the target. Nothing is ever sold off."""
        depreciation = DEPRECIATION_RATE * self.factory
        shortfall = CAPACITY_COST * target_capacity - self.factory + depreciation
        investment = min(max(shortfall, 0.0), MAX_INVESTMENT)
        self.factory += investment - depreciation
        self.cash -= investment
        self.earnings -= depreciation

    def borrow(self, loan: float) -> None:
        """Move the loan to a new balance."""
        self.cash += loan - self.loan
        self.loan = loan

    def close_quarter(self) -> tuple[float, bool]:
        """Pay interest, tax and dividends; return the net profit and whether it is bankruptcy."""
        loan_rate = LOAN_RATE + LOAN_RISK_PREMIUM * self.loan / CAPITAL
        cash_rate = DEPOSIT_RATE if self.cash > 0 else OVERDRAFT_RATE
        self.financial_expenses = loan_rate * self.loan - cash_rate * self.cash
        self.pay(self.financial_expenses)
        self.pay(TAX_RATE * max(self.earnings, 0.0))
        profit, self.earnings = self.earnings, 0.0
        bankrupt = profit < -BANKRUPTCY_LOSS * self.equity
        self.equity += profit
        if self.equity > CAPITAL:
            self.restore_capital()
        return profit, bankrupt

    def restore_capital(self) -> None:
        """Pay a dividend, or take new money from the owners, to bring equity to the capital."""
        self.cash += CAPITAL - self.equity
        self.equity = CAPITAL
