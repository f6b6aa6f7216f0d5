from enum import Enum

from mcp.server import Server
from mcp.types import Tool
from pydantic import BaseModel


class Status(BaseModel):
    repo_path: str


class Log(Status):
    max_count: int = 10


class Names(str, Enum):
    STATUS = "git_status"
    LOG = "git_log"


def build():
    server = Server("git")

    @server.list_tools()
    async def list_tools() -> list[Tool]:
        return [
            Tool(name=Names.STATUS, description="Show the working tree.", inputSchema=Status.model_json_schema()),
            Tool(name=Names.LOG.value, description="Show commits.", inputSchema=Log.schema()),
        ]

    return server


server = build()
