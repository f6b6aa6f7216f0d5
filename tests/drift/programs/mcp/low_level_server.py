from mcp import types
from mcp.server.lowlevel import Server
from pydantic import BaseModel, Field


class Fetch(BaseModel):
    """What to fetch."""

    url: str = Field(description="Address of the page")
    raw: bool = False


async def list_tools(context, params):
    return types.ListToolsResult(
        tools=[
            types.Tool(name="fetch", description="Fetch a page.", input_schema=Fetch.model_json_schema()),
            types.Tool(name="ping", description="Check the link.", input_schema={"type": "object", "properties": {}}),
        ]
    )


server = Server("fetch", on_list_tools=list_tools)
