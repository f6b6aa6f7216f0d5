from dataclasses import dataclass
from decimal import Decimal

from toolcost.cost.waste import WastePrice
from toolcost.model.cause import Place
from toolcost.model.fault import Fault
from toolcost.model.request import Request
from toolcost.results.check import RANK

UNPRICED = WastePrice()
AgentKey = tuple[str, str]  # its name and its path


@dataclass(frozen=True, eq=False)
class Issue:
    """A finding in the making: one fault, however many requests reach it."""

    rule: str
    fault: Fault
    price: WastePrice = UNPRICED
    agents: tuple[AgentKey, ...] = ()
    other_hops: tuple[Place, ...] = ()  # on the way to the requests whose trace is not shown

    @property
    def way(self) -> tuple[Place, ...]:
        return (self.fault.place, *(hop.place for hop in self.fault.trace), *self.other_hops)

    @property
    def weight(self) -> tuple[int, Decimal, Decimal, int]:
        """Higher for the more severe, then for the dearer."""
        per_month, per_run = self.price.per_month, self.price.per_run
        return RANK[self.fault.severity], per_month or Decimal(), per_run or Decimal(), self.fault.tokens or 0


def place_of(request: Request) -> Place:
    assert request.place, "a request from analysis has a place"
    return request.place


def key_of(request: Request) -> AgentKey:
    return request.name, place_of(request).path
