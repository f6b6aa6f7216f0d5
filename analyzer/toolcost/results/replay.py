"""What `replay` finds. The rows of `requests` are written as they come, so the summary does not hold them."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from toolcost.results.place import Location, Part


class Tokens(Part, frozen=True):
    input_tokens: int  # in all, reads and writes included
    cache_read_tokens: int
    cache_write_tokens: int


class Miss(Part, frozen=True):
    cause: str
    where: str
    tokens: int
    dollars: float | None
    before: str | None
    after: str | None


class RequestRow(Part, frozen=True):
    log: str
    line: int
    agent: str
    model: str | None
    predicted: Tokens
    billed: Tokens | None
    miss: Miss | None


class Source(Part, frozen=True):
    location: Location
    rule: str | None  # None if no finding explains the miss, and the location only builds that part
    message: str


class Cause(Miss, frozen=True):
    """One agent's misses of one cause, added up. The place and the quotes are those of the first."""

    agent: str
    requests: int
    log: str
    line: int
    source: Source | None = None


class ToolUse(Part, frozen=True):
    name: str
    calls: int
    tokens: int  # that its definition added to all requests
    dollars: float | None


class Agent(Part, frozen=True):
    name: str
    models: tuple[str, ...]
    requests: int
    runs: int
    settings: dict[str, int | float | str]  # measured, under the keys of the settings file
    tools: tuple[ToolUse, ...]
    replies_seen: int  # turns of the model that the log shows; with none, nothing is known of the calls
    unnamed: bool = Field(exclude=True)  # its name is made up here, and not from the code


class Routing(Part, frozen=True):
    S: float
    I: float  # noqa: E741
    N: float
    U: float
    capacity: float
    baseline: float  # I with the tasks shuffled
    tasks: int
    fewest_repeats: int
    most_repeats: int


class Confusion(Part, frozen=True):
    expected: str
    chosen: str
    count: int


class Accuracy(Part, frozen=True):
    right: int
    requests: int
    confused: tuple[Confusion, ...]


@dataclass(frozen=True)
class Damage:
    log: str
    line: int
    reason: str  # never quotes the line


class Totals(Part, frozen=True):
    requests: int
    predicted: Tokens
    billed_requests: int
    billed: Tokens | None
    predicted_where_billed: Tokens | None
    input_dollars: float | None  # of the requests whose price is known
    misses: int
    damaged_lines: int


class Summary(Part, frozen=True):
    version: Literal[1] = 1
    totals: Totals
    causes: tuple[Cause, ...]
    agents: tuple[Agent, ...]
    routing: Routing | None
    accuracy: Accuracy | None
    damaged: tuple[Damage, ...]  # the first of them
    notes: tuple[str, ...]
