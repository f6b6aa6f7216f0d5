"""Every kind of annotation."""

import dataclasses
import enum
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Dict, List, Literal, NamedTuple, NewType, Optional, Tuple, Union
from uuid import UUID

from annotated_types import Ge, MaxLen
from mcp.server.mcpserver import MCPServer
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    PositiveInt,
    RootModel,
    StringConstraints,
    conint,
    conlist,
    constr,
    create_model,
)
from pydantic.alias_generators import to_camel
from typing_extensions import NotRequired, Required, TypedDict

server = MCPServer("types")

Sku = Annotated[str, Field(pattern=r"^[A-Z]{3}-\d+$", description="Product code")]
Order = Literal["asc", "desc"]
UserId = NewType("UserId", int)
SIZES = ("s", "m", "l")


class Priority(enum.IntEnum):
    """How soon."""

    LOW = 1
    HIGH = 2


class Colour(enum.StrEnum):
    RED = enum.auto()
    BLUE = enum.auto()


Shape = enum.Enum("Shape", {"ROUND": "round", "SQUARE": "square"})


class Base(BaseModel):
    model_config = ConfigDict(extra="forbid", alias_generator=to_camel)

    created_by: UserId
    schema_version: int = 1


class Item(Base):
    """Something for sale.

    It has a code.
    """

    sku: Sku
    unit_price: Annotated[float, Field(gt=0, multiple_of=0.01)] = 1.0
    from_: str = Field("stock", alias="from", title="Source", examples=["stock", "supplier"])
    tags: list[str] = Field(default_factory=list, max_length=5)
    _cache: dict = {}


class Node(BaseModel):
    label: str
    children: list["Node"] = []
    parent: Optional["Node"] = None


class Cat(BaseModel, use_attribute_docstrings=True):
    kind: Literal["cat"]
    lives: int = 9
    """How many are left."""


class Dog(BaseModel):
    kind: Literal["dog"] = "dog"

    class Config:
        title = "A dog"
        json_schema_extra = {"examples": [{"kind": "dog"}]}


@dataclasses.dataclass
class Point:
    """On the map."""

    x: float
    y: float = 0.0
    labels: list[str] = dataclasses.field(default_factory=list)


class Filter(TypedDict, total=False):
    """What to keep."""

    text: Required[str]
    limit: int


class Window(TypedDict):
    start: date
    end: NotRequired[Annotated[date, Field(description="Inclusive")]]


class Pair(NamedTuple):
    left: int
    right: str


class Codes(RootModel[list[int]]):
    pass


Dynamic = create_model("Dynamic", size=(int, ...), note=(str, Field("none", description="Free text")), rate=float)


@server.tool()
def scalars(a: str, b: int, c: float, d: bool, e: bytes, f: Any, g: None, h: UUID, i: Path, j: HttpUrl, k: Decimal): ...


@server.tool()
def times(day: date, at: datetime, clock: time, span: timedelta | None = None): ...


@server.tool()
def collections(
    a: list,
    b: List[int],
    c: Dict[str, list[float]],
    d: set[str],
    e: Tuple[int, ...],
    f: tuple[int, str],
    g: Sequence[str],
    h: Mapping[str, Any],
    i: dict,
    j: frozenset[int],
): ...


@server.tool()
def defaults(
    a: set[str] = {"b", "c", "a"}, b: tuple[int, int] = (1, 2), c: dict = {"k": [1]}, d: int = -1, e: Point = Point(1.0)
): ...


@server.tool()
def unions(a: Union[int, str], b: Optional[Order], c: int | list[int] | None = None, d: "Optional[int]" = 3): ...


@server.tool()
def choices(
    a: Order,
    b: Literal[1, 2],
    c: Literal[SIZES],
    d: Literal["only"],
    e: Literal[Order, "random"],
    f: Literal["a", None],
): ...


@server.tool()
def enums(shape: Shape, red: Literal[Colour.RED], a: Priority = Priority.LOW, b: list[Colour] = [Colour.BLUE]): ...


@server.tool()
def limits(
    a: PositiveInt,
    b: conint(ge=1, le=9),
    c: constr(min_length=2),
    d: conlist(int, max_length=3),
    e: Annotated[int, Ge(3)],
    f: Annotated[list[Sku], MaxLen(2)],
    g: Annotated[str, StringConstraints(max_length=4)],
    h: Annotated[Sku, Field(description="Replaced")],
    i: Annotated[int | None, Field(ge=0)] = None,
    j: int = Field(5, lt=10, deprecated=True),
    k: str = Field(..., json_schema_extra={"format": "slug"}),
): ...


@server.tool()
def models(
    item: Item, tree: Node, pet: Annotated[Cat | Dog, Field(discriminator="kind")], made: Dynamic, codes: Codes
): ...


@server.tool()
def records(point: Point, keep: Filter, window: Window, pair: Pair): ...


@server.tool()
def awkward_names(schema: str, json: int, model_name: str, copy: bool = False, *, untyped=3, bare): ...
