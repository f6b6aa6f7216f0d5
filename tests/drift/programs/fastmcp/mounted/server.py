from typing import Annotated

from billing import billing
from fastmcp import Context, FastMCP
from fastmcp.dependencies import CurrentContext, Depends
from fastmcp.tools import Tool, tool
from pydantic import BaseModel, Field


class Folder(BaseModel):
    name: str
    folders: list["Folder"] = []


class Address(BaseModel):
    title: str = Field(description="Mr or Ms")


def ping():
    """Check the link.

    Returns:
        Always "pong".
    """


def database(): ...


def make_search():
    search = FastMCP("search")

    @search.tool
    def find(
        words: Annotated[str, "From the annotation"],
        limit: Annotated[int, Field(description="From the field")],
        page: int,
        db=Depends(database),
        ctx: Context = CurrentContext(),
    ):
        """Find documents.

        Args:
            words: From the docstring.
            limit: From the docstring.
            page: From the docstring.

        Example:
            find("tea")
        """

    return search


class Files:
    @tool(name="make_folders")
    def make(self, tree: Folder):
        """Make nested folders."""


def send(to: Address | None = None):
    """Post a letter.

    Parameters
    ----------
    to : Address
        Who gets it.
    """


server = FastMCP("office", tools=[ping])
server.mount(billing, namespace="billing", tool_names={"list_invoices": "invoices"})
server.mount(make_search())
server.add_tool(Files().make)
server.add_tool(Tool.from_function(send, name="post"))
server.disable(tags={"admin"})
