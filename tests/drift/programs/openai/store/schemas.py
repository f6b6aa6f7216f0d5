from enum import Enum
from typing import Literal

from pydantic import BaseModel, Field


class Reason(str, Enum):
    """Why the customer wants their money back."""

    damaged = "damaged"
    wrong_size = "wrong_size"
    late = "late"


class Address(BaseModel):
    street: str
    postcode: str
    country: str = Field(description="ISO 3166 two-letter code")


class FindOrders(BaseModel):
    """List a customer's orders, newest first."""

    email: str = Field(..., description="Address used at checkout")
    state: Literal["paid", "shipped", "delivered"] | None = None
    limit: int = 5


class RefundOrder(BaseModel):
    """Refund some or all lines of an order.

    The money goes back to the original card.
    """

    order_id: str
    skus: list[str] = Field(description="Lines to refund; empty for the whole order")
    reason: Reason


class ChangeAddress(BaseModel):
    order_id: str
    address: Address = Field(description="Where the parcel should go instead")
