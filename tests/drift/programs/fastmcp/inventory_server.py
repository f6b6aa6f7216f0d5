"""A stock-keeping server on FastMCP."""

from enum import Enum
from typing import Annotated

from fastmcp import Context, FastMCP
from pydantic import BaseModel, Field

server = FastMCP("inventory", instructions="Stock levels of three warehouses.")


class Site(Enum):
    PORTO = "porto"
    LYON = "lyon"
    GDANSK = "gdansk"


class Movement(BaseModel):
    """Units of one product going in or out."""

    sku: str
    change: int = Field(description="Negative when stock leaves")


@server.tool
def stock_level(sku: Annotated[str, "Product code"], site: Site | None = None) -> int:
    """Units on the shelf, at one site or at all of them."""
    return 0


@server.tool(tags={"write"}, annotations={"destructiveHint": True})
async def book_movements(site: Site, movements: list[Movement], ctx: Context, dry_run: bool = False) -> dict:
    """Book several stock movements at once.

    Either all of them are booked or none is.

    Args:
        site: Warehouse where they happened.
        movements: The lines to book.
        dry_run: Check without saving.
    """
    return {"booked": len(movements)}


def low_stock(threshold: Annotated[int, Field(ge=0, description="Report products below this")] = 5) -> list[str]:
    """Products that need reordering."""
    return []


server.tool(low_stock, name="reorder_list")

if __name__ == "__main__":
    server.run()
