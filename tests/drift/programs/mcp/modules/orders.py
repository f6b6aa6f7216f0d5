import functools

from app import server


def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


@server.tool()
@logged
def order_status(order_id: int) -> str:
    """Where an order is."""


@server.tool(name="order_status")
def repeated(other: str) -> str:
    """The first of a name is kept."""
