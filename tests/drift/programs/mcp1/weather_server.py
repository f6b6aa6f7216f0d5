from typing import Annotated

from mcp.server.fastmcp import Context, FastMCP
from pydantic import Field


class Weather(FastMCP):
    def __init__(self, region):
        super().__init__(f"weather-{region}")
        self.add_tool(self.alerts)

    def alerts(self, state: str) -> str:
        """Current alerts."""

    def tool(self, *args, **kwargs):
        register = super().tool(*args, **kwargs)

        def decorator(function):
            function.__doc__ = f"{function.__doc__}\nRead only."
            return register(function)

        return decorator


mcp = Weather("eu")


@mcp.tool()
async def forecast(city: Annotated[str, Field(description="In English")], ctx: Context, days: int = 3) -> str:
    """The coming days.

    Args:
        days: How many.
    """


@mcp.tool("sun_times")
def sun(latitude: float, longitude: float):
    """Sunrise and sunset."""
