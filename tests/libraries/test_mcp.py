import pytest

from toolcost.libraries.shared.tool_lists import LISTED_AT_RUN_TIME

FASTMCP = "from fastmcp import FastMCP\n"


def listed(requests):
    assert all(request.code.catalogue_only and request.complete and request.code.loop is None for request in requests)
    return {request.code.name: [tool.name + "?" * tool.optional for tool in request.tools] for request in requests}


def test_tools_come_from_modules_that_the_server_never_imports(requests_in):
    requests = requests_in(
        {
            "shop/__init__.py": "",
            "shop/app.py": FASTMCP + "mcp = FastMCP('shop')",
            "shop/orders.py": "from shop.app import mcp\n@mcp.tool\ndef status(): ...",
            "shop/stock.py": "def register(server):\n    @server.tool()\n    def count(): ...",
            "main.py": """
                from shop import stock
                from shop.app import mcp
                def main():
                    stock.register(mcp)
                    mcp.run()
            """,
        }
    )
    assert listed(requests) == {"shop": ["status", "count"]}


@pytest.mark.parametrize(
    ("mounting", "name"),
    [
        ("main.mount(billing)", "refund"),
        ("main.mount(billing, namespace='pay')", "pay_refund"),
        ("main.mount(billing, prefix='pay')", "pay_refund"),
        ("main.mount('pay', billing)", "pay_refund"),
        ("async def set_up():\n    await main.import_server(billing, 'pay')", "pay_refund"),
    ],
)
def test_a_mounted_server_is_listed_only_in_its_parent(requests_in, mounting, name):
    files = {
        "billing.py": FASTMCP + "billing = FastMCP('billing')\n@billing.tool\ndef refund(): ...",
        "main.py": f"{FASTMCP}from billing import billing\nmain = FastMCP('main')\n{mounting}",
    }
    assert listed(requests_in(files)) == {"main": [name]}


def test_a_mounted_server_is_not_listed_where_it_is_met_without_its_parent(requests_in):
    files = {
        "billing.py": FASTMCP + "pay = FastMCP('billing')\n@pay.tool\ndef refund(): ...",
        "main.py": FASTMCP + "import billing as other\nmain = FastMCP('main')\nmain.mount(other.pay)",
    }
    assert listed(requests_in(files)) == {"main": ["refund"]}


def test_a_subclass_that_overrides_tool(requests_in):
    server = """
        import functools, inspect
        from fastmcp import FastMCP
        def guarded(function):
            @functools.wraps(function)
            def wrapper(*args, **kwargs): ...
            return wrapper
        class Guarded(FastMCP[dict]):
            def tool(self, function=None, **options):
                if inspect.isroutine(function):
                    return super().tool(guarded(function), **options)
                return lambda function: self.tool(function, **options)
        app = Guarded(name="guarded")
        @app.tool
        def first(x: int): ...
        @app.tool(name="renamed")
        def second(y: int): ...
    """
    (request,) = requests_in({"server.py": server})
    assert [(x.name, x.parameters["required"]) for x in request.tools] == [("first", ["x"]), ("renamed", ["y"])]


def test_tools_that_depend_on_the_deployment_are_optional(requests_in):
    server = """
        import os
        from fastmcp import FastMCP
        mcp = FastMCP("shop")
        @mcp.tool(tags={"write"})
        def buy(): ...
        @mcp.tool
        def look(): ...
        if os.getenv("ADMIN"):
            @mcp.tool
            def wipe(): ...
        if os.getenv("READ_ONLY"):
            mcp.disable(tags={"write"})
    """
    assert listed(requests_in({"server.py": server})) == {"shop": ["buy?", "look", "wipe?"]}


@pytest.mark.parametrize(
    "server",
    [
        "mcp = FastMCP.from_openapi(vendor.SPEC)",
        "mcp = FastMCP()\nmcp.mount(vendor.server)",
        "mcp = FastMCP()\nmcp.add_provider(vendor.Provider())",
        "mcp = FastMCP()\nfor function in vendor.load():\n    mcp.tool(function)",
    ],
)
def test_tools_made_at_run_time_are_a_gap(requests_in, server):
    (request,) = requests_in({"server.py": f"{FASTMCP}import vendor\n{server}\n@mcp.tool\ndef own(): ..."})
    assert [tool.name for tool in request.tools] == ["own"]
    assert not request.complete


def test_a_server_whose_tools_are_not_found_is_not_called_empty(requests_in):
    (request,) = requests_in({"server.py": FASTMCP + "import vendor\nmcp = FastMCP('shop')\nvendor.add_all(mcp)"})
    assert (request.tools, request.complete) == ((), False)


def test_a_low_level_server_lists_what_its_handler_returns(requests_in):
    server = """
        from mcp import types
        from mcp.server import Server
        class App:
            def __init__(self):
                self.server = Server("files")
                self.server.list_tools()(self.tools)
            async def tools(self):
                return [types.Tool(name=x, inputSchema={"type": "object"}) for x in ("read", "write")]
    """
    assert listed(requests_in({"server.py": server})) == {"files": ["read", "write"]}


@pytest.mark.parametrize(("names", "mark"), [("NAMES", ""), ("sorted(NAMES)", None)])
def test_tools_registered_from_a_set(assert_findings, names, mark):
    assert_findings(f"""
        from mcp.server.fastmcp import FastMCP
        NAMES = {{"read", "write"}}  {"" if mark is None else "# expect: unordered-tools"}
        mcp = FastMCP("files")
        def act(path: str): ...
        for name in {names}:
            mcp.add_tool(act, name=name, description=f"To {{name}} a file.")
    """)


def test_a_clock_in_a_factory_is_read_once_a_process(requests_in):
    server = """
        from datetime import datetime
        from mcp.server.mcpserver import MCPServer
        def main():
            server = MCPServer("news")
            @server.tool(description=f"News up to {datetime.now()}")
            def news(): ...
            server.run()
    """
    (request,) = requests_in({"server.py": server})
    assert [cause.varies for cause in request.tools[0].causes] == ["process"]


def test_what_a_client_lists_is_a_gap(requests_in):
    client = """
        from anthropic import Anthropic
        from mcp import ClientSession
        async def ask(read, write, messages):
            async with ClientSession(read, write) as link:
                listing = await link.list_tools()
                tools = [{"name": x.name, "input_schema": x.inputSchema} for x in listing.tools]
                Anthropic().messages.create(model="claude-sonnet-4-6", tools=tools, messages=messages)
    """
    (request,) = requests_in({"client.py": client})
    assert not request.complete
    assert LISTED_AT_RUN_TIME in {found.reason for found in request.unresolved}
