"""What can be set, and which value wins: a flag, then an agent's table, then the top level."""

from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from toolcost.config import numbers
from toolcost.config.problems import KeyProblem, first_problem
from toolcost.model.cause import Place
from toolcost.model.errors import ToolcostError

MAX_STEPS = 10_000
MAX_MONTHS = 120
GRID = ("model", "steps", "runs_per_day")  # what `estimate` takes several values of


class Increase(NamedTuple):
    amount: Decimal  # dollars, or a fraction of the base cost if relative
    relative: bool = False


def _increase(value: object) -> Increase:
    if isinstance(value, str) and value.strip().endswith("%"):
        return Increase(numbers.share(value), relative=True)
    return Increase(numbers.dollars(value))


def _folded(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _rule_names(value: object) -> object:
    value = _listed(value)
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return [name for item in value for name in item.lower().replace(",", " ").split()]
    return value


def _tool_globs(value: object) -> object:
    """No provider allows a comma in a tool's name, so one separates."""
    value = _listed(value)
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return [glob for item in value for glob in item.strip(", ").split(",")]
    return value


def key_of(field: str) -> str:
    return field.replace("_", "-")


Count = Annotated[int, BeforeValidator(numbers.count)]
Amount = Annotated[Decimal, BeforeValidator(numbers.amount)]
Dollars = Annotated[Decimal, BeforeValidator(numbers.dollars)]
Multiple = Annotated[Decimal, BeforeValidator(numbers.multiple)]
Share = Annotated[Decimal, BeforeValidator(numbers.share)]
Name = Annotated[str, Field(min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed)]
ToolGlobs = Annotated[tuple[Name, ...], BeforeValidator(_tool_globs)]
RuleNames = Annotated[tuple[str, ...], BeforeValidator(_rule_names)]
Tokens = Annotated[Count, Field(le=10**9)]


class Table(BaseModel):
    model_config = ConfigDict(
        frozen=True, alias_generator=key_of, validate_by_name=True, str_strip_whitespace=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        known = [key_of(field) for field in cls.model_fields]
        for key in data if isinstance(data, dict) else ():
            if key_of(key) in known:
                continue
            if key_of(key) in map(key_of, Settings.model_fields):
                raise KeyProblem(key, f"{key!r} cannot be set in this table; move it to the top level")
            if isinstance(data[key], dict) and "agents" not in known:
                raise KeyProblem(key, f'unknown key {key!r}; a name with a point in it needs quotes, as in "gpt-5.4"')
            nearest = get_close_matches(key.lower(), known, n=1, cutoff=0.4)
            hint = f"did you mean {nearest[0]!r}?" if nearest else f"the keys are {', '.join(known)}"
            raise KeyProblem(key, f"unknown key {key!r}; {hint}")
        return data

    def given(self) -> dict[str, Any]:
        """The fields that were set, as opposed to left at their defaults."""
        return {field: value for field, value in self if field in self.model_fields_set}


class Rates(Table):
    input_price: Dollars | None = None  # per million tokens
    output_price: Dollars | None = None
    cache_read: Multiple | None = None  # of the input price
    cache_write: Multiple | None = None
    storage_price: Dollars | None = None  # per million tokens an hour, in a Gemini explicit cache
    discount: Annotated[Share, Field(le=1)] | None = None


class PriceTable(Rates):
    like: Name | None = None


class Wrapper(Table):
    """A function of the user's that sends a request. Each of our fields names the parameter that holds it."""

    like: Annotated[
        Literal["anthropic", "openai.chat", "openai.responses", "gemini", "converse", "litellm"],
        BeforeValidator(_folded),
    ]
    system: Name | None = None
    tools: Name | None = None
    messages: Name | None = None
    model: Name | None = None
    tool_choice: Name | None = None
    cache_key: Name | None = None

    @property
    def parameters(self) -> dict[str, str]:
        """From our field to the function's parameter, for the fields that were given."""
        return {field: parameter for field, parameter in self.given().items() if field != "like"}


class AgentTable(Rates):
    """The keys of an agent's table. Each may also stand at the top level."""

    model: Name | None = None
    steps: Annotated[Count, Field(ge=1, le=MAX_STEPS)] | None = None
    runs_per_day: Amount | None = None
    system_tokens: Tokens | None = None
    user_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    result_tokens: Tokens | None = None
    workers: Annotated[Count, Field(ge=1)] | None = None
    users_per_day: Annotated[Count, Field(ge=1)] | None = None
    active_hours: Annotated[Decimal, BeforeValidator(numbers.hours), Field(ge=Decimal("0.01"), le=24)] | None = None
    ttl: Annotated[int, BeforeValidator(numbers.seconds), Field(ge=1)] | None = None  # seconds
    hit_rate: Annotated[Decimal, BeforeValidator(numbers.chance), Field(le=1)] | None = None
    months: Annotated[Count, Field(ge=1, le=MAX_MONTHS)] | None = None
    growth: Annotated[Share, Field(le=10)] | None = None
    prices_on: Annotated[date, BeforeValidator(numbers.day), Field(le=date(2999, 12, 31))] | None = None

    select: RuleNames = ()  # empty selects every rule
    ignore: RuleNames = ()
    max_tools: Count = 20
    max_catalogue_tokens: Count = 5000
    max_tool_tokens: Count = 400
    monthly_budget: Dollars | None = None
    max_monthly_increase: Annotated[Increase, BeforeValidator(_increase)] | None = None
    tool_files: Names = ()
    allow_tools: ToolGlobs | None = None
    deny_tools: ToolGlobs = ()

    @field_validator(*GRID, mode="before")
    @classmethod
    def _refuse_several(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, list) or (info.field_name == "model" and "," in str(value)):
            flag = f"--{key_of(info.field_name or '')}"
            raise ValueError(f"expected one value, not {value!r}; for a grid, repeat {flag} on `toolcost estimate`")
        return value


class AgentSettings(AgentTable):
    """Everything that holds for one agent."""

    prices: dict[str, PriceTable] = {}


class Settings(AgentSettings):
    exclude: Names = ()
    fail_on: Annotated[Literal["error", "warning", "note", "never"], BeforeValidator(_folded)] = "warning"
    agents: dict[str, AgentTable] = {}
    wrappers: dict[str, Wrapper] = {}

    _flags: dict[str, Any] = PrivateAttr(default={})
    _file: str | None = PrivateAttr(default=None)
    _places: Mapping[tuple[str, ...], Place] = PrivateAttr(default={})

    @classmethod
    def from_file(cls, data: object, file: str, places: Mapping[tuple[str, ...], Place]) -> Self:
        settings = cls.model_validate(data)
        settings._file, settings._places = file, places
        return settings

    @property
    def file(self) -> str | None:
        """The settings file, relative to the root."""
        return self._file

    def with_flags(self, **flags: object) -> Self:
        """These settings under flags, given as typed. A flag that is None or an empty tuple was not given."""
        typed = {key_of(field): value for field, value in flags.items() if value is not None and value != ()}
        try:
            given = Settings.model_validate(typed).given()
        except ValidationError as error:
            keys, problem = first_problem(error)
            raise ToolcostError(f"--{keys[0]}: {problem}" if keys else problem) from None
        settings = self.model_copy(update=given)
        settings._flags = {**self._flags, **given}
        return settings

    def tables_for(self, name: str, path: str) -> list[str]:
        """The keys of the agent tables that match, weakest first: globs in file order, then the exact name."""
        matching = [key for key in self.agents if names_agent(key, name, path)]
        return sorted(matching, key=lambda key: (key in (name, f"{path}::{name}"), key == f"{path}::{name}"))

    def for_agent(self, name: str, path: str) -> AgentSettings:
        return self._flattened(self.tables_for(name, path))

    def for_top_level(self) -> AgentSettings:
        return self._flattened([])

    def _flattened(self, tables: list[str]) -> AgentSettings:
        own: dict[str, Any] = {}
        for key in tables:
            own |= self.agents[key].given()
        own |= self._flags
        # A model's price table beats the top level, but not the agent's table or a flag.
        rates = {field: own[field] for field in Rates.model_fields if field in own}
        prices = {model: table.model_copy(update=rates) for model, table in self.prices.items()}
        values: dict[str, Any] = self.given() | own | {"prices": prices}
        return AgentSettings.model_construct(
            **{field: value for field, value in values.items() if field in AgentSettings.model_fields}
        )

    def unmatched_tables(self, agents: Iterable[tuple[str, str]]) -> list[str]:
        """The keys of the agent tables that match none of these (name, path) pairs."""
        matched = {key for name, path in agents for key in self.tables_for(name, path)}
        return [key for key in self.agents if key not in matched]

    def place_of(self, *keys: str) -> Place:
        """Where a key or table stands in the file, as in `place_of("agents", "support", "monthly-budget")`."""
        return nearest_place(self._places, keys) or Place(self._file or "toolcost.toml")

    def place_for_agent(self, name: str, path: str, field: str) -> Place:
        """Where the value that holds for this agent was set, for a field such as "monthly_budget"."""
        tables = [key for key in self.tables_for(name, path) if field in self.agents[key].model_fields_set]
        return self.place_of("agents", tables[-1], key_of(field)) if tables else self.place_of(key_of(field))


def names_agent(pattern: str, name: str, path: str) -> bool:
    """Whether a name, or a glob over the name or over path::name, picks this agent."""
    full = f"{path}::{name}"
    return pattern in (name, full) or fnmatchcase(name, pattern) or fnmatchcase(full, pattern)


def nearest_place(places: Mapping[tuple[str, ...], Place], keys: tuple[str, ...]) -> Place | None:
    return next((places[keys[:size]] for size in range(len(keys), -1, -1) if keys[:size] in places), None)
