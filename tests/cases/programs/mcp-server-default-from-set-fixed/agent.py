# why: The set is sorted before it is joined, so the listing is the same in every process.
# unverified: not by wire/record.py, as no request is sent; run it under two hash seeds and compare the output
import asyncio
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from pydantic import Field

FIELDS = {"title", "owner", "state", "due", "labels", "priority"}
server = MCPServer("tickets")


@server.tool()
def get_ticket(
    key: str, fields: Annotated[str, Field(description="Fields to return.")] = ",".join(sorted(FIELDS))
) -> str:
    """Fetch one ticket."""
    return f"{key}: {fields}"


@server.tool()
def close_ticket(key: str) -> str:
    """Close a ticket."""
    return key


if __name__ == "__main__":
    print([tool.model_dump_json() for tool in asyncio.run(server.list_tools())])
