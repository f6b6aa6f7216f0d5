from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from toolcost.libraries.schemas.docstrings import Docstring, Markup, Wording

Json = dict[str, Any]


@dataclass
class Draft:
    """A definition as plain JSON. Whatever is unknown or varies is a placeholder in a string, and survives edits."""

    name: str
    description: str | None  # None leaves the key out
    parameters: Json | None
    docstring: Docstring
    described_by_caller: bool


@dataclass(frozen=True, kw_only=True)
class Style:
    """How one library turns a function into a definition. The defaults give pydantic's own schema."""

    description: Wording = "cleaned"
    no_docstring: Literal["empty", "left out", "name"] = "empty"

    # Where a parameter's text may come from, best first. "bare" is a plain string inside Annotated.
    parameter_text: tuple[Literal["field", "docstring", "bare"], ...] = ("field",)
    markups: tuple[Markup, ...] = ("google", "numpy", "sphinx")
    typed_text: str = "{text}"  # for a parameter whose type the docstring gives, such as "({type}) {text}"
    no_text: str = ""  # such as "Parameter {name}"
    annotated_limits: bool = True  # whether the rest of an Annotated[..., Field()] counts

    # Parameters that the library fills in. A type is a last name, in the annotation, its metadata or the default.
    hidden_types: tuple[str, ...] = ()
    hidden_names: tuple[str, ...] = ()

    titles: Literal["all", "below root", "models", "none"] = "all"
    field_titles: bool = True  # those that pydantic makes from names
    root_title: str = "{name}"  # of a function's schema; {function} is its name in the source
    class_docstring: bool = True  # whether it stays in the root of the schema, as well as describing the tool
    lone_model: bool = False  # a model that is the only parameter becomes the root
    references: Literal["kept", "inlined", "inlined as parameters"] = "kept"
    # "plain" drops the null from a parameter's type. "nullable" also flags those that may be left out.
    optional: Literal["anyOf", "plain", "nullable"] = "anyOf"
    untyped: Literal["object", "str"] = "object"  # the type of a parameter without an annotation
    defaults: bool = True
    closed: bool = False  # at the root of a function's schema
    strict: bool = False  # OpenAI's strict mode: every object is closed, and every property is required
    empty_required: bool = False  # whether `required` is written even if it is empty
    empty_parameters: bool = True  # whether a function without parameters still has a schema
    sort_keys: bool = False

    finish: Callable[[Draft], None] = lambda draft: None  # the library's last touches
