"""What the drift tests cannot show: causes, unknown parts, and input that is hostile to pydantic."""

import json
import textwrap

import pytest

from toolcost.libraries.schemas import docstrings

HEAD = """
import enum, functools, os, uuid
from datetime import date, datetime
from typing import Annotated, Literal
from pydantic import BaseModel, Field, create_model
from mcp.server.mcpserver import MCPServer
import vendor

server = MCPServer("shop")
SITES = {"porto", "lyon", "gdansk"}
"""


@pytest.fixture
def tool_of(requests_in):
    def find(text, others=None):
        requests = requests_in({"server.py": HEAD + textwrap.dedent(text), **(others or {})})
        (tool,) = (tool for request in requests for tool in request.tools)
        return tool

    return find


def with_parameter(parameter, before=""):
    return f"{before}\n@server.tool()\ndef count({parameter}):\n    'Count.'\n"


@pytest.mark.parametrize(
    ("before", "parameter", "origin", "varies"),
    [
        ("", "site: Literal[tuple(SITES)]", "order", "process"),
        ("", "site: list[Literal[*SITES]] | None = None", "order", "process"),
        ("", "site: str = ','.join(SITES)", "order", "process"),
        ("", "sites: list[str] = list(SITES)", "order", "process"),
        ("", "site: str = Field(json_schema_extra={'enum': list(SITES)})", "order", "process"),
        ("", "site: str = Field(examples=list(SITES))", "order", "process"),
        ("", "site: str = Field(pattern='|'.join(SITES))", "order", "process"),
        ("Site = enum.Enum('Site', {x: x for x in SITES})", "site: Site", "order", "process"),
        ("Q = create_model('Q', **{x: (int, 0) for x in SITES})", "query: Q", "order", "process"),
        ("class Q(BaseModel):\n    site: str = Field(description=f'One of {SITES}')", "q: Q", "order", "process"),
        ("", "at: datetime = datetime.now()", "clock", "process"),
        ("", "day: Annotated[str, Field(description=f'Today is {date.today()}')]", "clock", "day"),
        ("", "key: str = uuid.uuid4().hex", "random", "process"),
    ],
)
def test_a_cause_survives(tool_of, before, parameter, origin, varies):
    tool = tool_of(with_parameter(parameter, before))
    assert [(cause.origin, cause.varies) for cause in tool.causes] == [(origin, varies)]


@pytest.mark.parametrize(
    ("parameter", "expected"),
    [
        ("site: Literal[tuple(sorted(SITES))]", {"enum": ["gdansk", "lyon", "porto"], "type": "string"}),
        ("site: str = Field(default_factory=lambda: uuid.uuid4().hex)", {"type": "string"}),
        (
            "site: set = SITES",
            {"default": ["gdansk", "lyon", "porto"], "items": {}, "type": "array", "uniqueItems": True},
        ),
        ("site: str = Field(pattern='(a+)+(?=[')", {"pattern": "(a+)+(?=[", "type": "string"}),
        ("site: int = Field(description='Größe {x}')", {"description": "Größe {x}", "type": "integer"}),
    ],
)
def test_a_steady_parameter(tool_of, parameter, expected):
    tool = tool_of(with_parameter(parameter))
    assert (tool.parameters["properties"]["site"], tool.causes, tool.unresolved) == (expected, (), ())


@pytest.mark.parametrize(
    "parameter",
    [
        "odd: vendor.Money",
        "odd: list[Missing]",
        "odd: 3",
        "odd: vendor.make()",
        "odd: Literal[vendor.NAMES]",
        "odd: str = vendor.DEFAULT",
        "odd: int = Field(le=vendor.MOST)",
        "odd: Annotated[int | str, Field(discriminator='kind')]",
    ],
)
def test_only_the_part_that_is_not_understood_is_unknown(tool_of, parameter):
    tool = tool_of(with_parameter(f"units: int, {parameter}"))
    assert tool.parameters["properties"]["units"] == {"type": "integer"}
    assert "odd" in tool.parameters["properties"]
    assert not tool.causes
    assert tool.unresolved
    assert all(found.reason and found.place.path == "server.py" for found in tool.unresolved)


def test_a_base_from_outside_may_add_fields(tool_of):
    tool = tool_of(with_parameter("order: Order", "class Order(vendor.Document):\n    number: int"))
    assert tool.parameters["$defs"]["Order"]["properties"] == {"number": {"type": "integer"}}
    assert [found.reason for found in tool.unresolved] == ["the fields of `vendor.Document` are not known"]


def test_types_come_from_other_modules(tool_of):
    kinds = """
        from __future__ import annotations
        from typing import Annotated
        from pydantic import BaseModel, Field
        Sku = Annotated[str, Field(description="Product code")]
        class Box(BaseModel):
            pallet: Pallet | None = None
        class Pallet(BaseModel):
            boxes: list[Box]
    """
    tool = tool_of(
        with_parameter("sku: Sku, box: kinds.Box", "import kinds\nfrom kinds import Sku"), {"kinds.py": kinds}
    )
    assert tool.parameters["properties"]["sku"] == {"description": "Product code", "type": "string"}
    assert tool.parameters["$defs"]["Pallet"]["properties"]["boxes"]["items"] == {"$ref": "#/$defs/Box"}
    assert not tool.unresolved


def test_a_partial_drops_positions_and_turns_keywords_into_defaults(tool_of):
    tool = tool_of("""
        def search(database, words: str, limit: int):
            "Search."
        server.add_tool(functools.partial(search, vendor.connect(), limit=5), name="find")
    """)
    assert (tool.name, tool.description, tool.parameters["required"]) == ("find", "Search.", ["words"])
    assert tool.parameters["properties"]["limit"] == {"default": 5, "type": "integer"}


def test_a_docstring_that_is_set_later_keeps_its_cause_and_the_tool_its_place(tool_of):
    tool = tool_of("""
        def count(): ...
        count.__doc__ = f"Count at {', '.join(SITES)}."
        server.add_tool(count)
    """)
    assert tool.description.startswith("Count at ")
    assert [cause.origin for cause in tool.causes] == ["order"]
    assert tool.place.line == HEAD.count("\n") + 1


def test_an_alias_that_doubles_at_every_level_is_cut_short(tool_of):
    aliases = "T0 = int\n" + "".join(f"T{n + 1} = tuple[T{n}, T{n}]\n" for n in range(40))
    tool = tool_of(with_parameter("big: T40", aliases))
    assert "a type is too large to rebuild" in {found.reason for found in tool.unresolved}


@pytest.mark.parametrize(
    "use",
    [
        "import fastmcp\nother = fastmcp.FastMCP()\n@other.tool\ndef count(big: M20): ...",
        "from agents import Agent, function_tool\n@function_tool\ndef count(big: M20): ...\nAgent(tools=[count])",
    ],
)
def test_copying_models_into_place_is_bounded(tool_of, use):
    fields = "    a: M{0} = Field(description='A')\n    b: M{0} = Field(description='B')\n"
    models = "".join(f"class M{n + 1}(BaseModel):\n{fields.format(n)}" for n in range(20))
    tool = tool_of(f"class M0(BaseModel):\n    x: int\n{models}{use}")
    assert 1_000 < len(json.dumps(tool.parameters)) < 1_000_000


@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        ("prose", "Find.\nFast.\n\nNeeds: a key."),
        ("summary and body", "Find.\n\nFast.\n\nNeeds: a key."),
        ("summary and body, close", "Find.\nFast.\n\nNeeds: a key."),
        ("paragraphs", "Find.\nFast. Needs: a key."),
        ("without arguments", "Find.\nFast.\n\nNeeds: a key.\n\nReturns:\n    Rows."),
    ],
)
def test_wordings(wording, expected):
    raw = "Find.\n  Fast.\n\n  Needs: a key.\n\n  Args:\n      q (str): Words.\n\n  Returns:\n      Rows.\n  "
    parsed = docstrings.parse(raw, ("google", "numpy", "sphinx"))
    assert (parsed.parameters, parsed.types, parsed.returns) == ({"q": "Words."}, {"q": "str"}, "Rows.")
    assert docstrings.worded(parsed, wording) == expected


NONSENSE = [
    "dict[str]",
    "list[int, str]",
    "tuple[()]",
    "tuple[..., int]",
    "list[...]",
    "Literal[()]",
    "Literal[[1], {}]",
    "Literal[1e999]",
    "Annotated",
    "Annotated[int]",
    "Annotated[int, Field(multiple_of=0, min_length=-1, alias=3, title=[], validation_alias=vendor.X)]",
    "Annotated[str, Field(ge=1, description='\\ud800', json_schema_extra=lambda schema: 1)]",
    "Annotated[int, Field(json_schema_extra={'$ref': '#/$defs/No', 'properties': 3, 'anyOf': 1, '$defs': 2})]",
    "Annotated[int, Field(gt=10**29, default_factory=3, default=1)]",
    "enum.Enum('\\0', 'a b')",
    "enum.Enum(vendor.NAME, [])",
    "create_model('\\0', **vendor.FIELDS)",
    "create_model('M', __base__=3, _x=(), y=(1, 2), model_config=(int, 1))",
    "create_model('a/b~ c', x=(int, 1))",
    "BaseModel",
    "(lambda: 1)",
    "None | None",
    "int if vendor.FLAG else str",
]


@pytest.mark.parametrize(
    "use",
    [
        "server.add_tool(count)",
        "import fastmcp\nfastmcp.FastMCP().tool(count)",
        "from agents import Agent, function_tool\nAgent(tools=[function_tool(count)])",
    ],
)
def test_nonsense_never_stops_the_run(requests_in, use):
    programs = {f"t{n}.py": f"{HEAD}def count(units: int, odd: {odd}): ...\n{use}" for n, odd in enumerate(NONSENSE)}
    tools = {tool.place.path: tool for request in requests_in(programs) for tool in request.tools}
    assert set(tools) == set(programs)
    assert all(tool.parameters["properties"]["units"]["type"] == "integer" for tool in tools.values())
