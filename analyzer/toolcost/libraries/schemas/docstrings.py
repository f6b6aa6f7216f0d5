"""What libraries take from a docstring."""

import inspect
import re
import textwrap
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

Markup = Literal["google", "numpy", "sphinx"]
Wording = Literal[
    "raw",
    "cleaned",  # as inspect.cleandoc gives it
    "dedented",  # as textwrap.dedent and strip give it
    "prose",  # up to the first section of any kind
    "summary and body",  # as docstring_parser splits them, with a blank line between
    "summary and body, close",  # with only a line break between
    "paragraphs",  # those before `Args:`, joined by spaces
    "without arguments",  # cleaned, less a Google `Args:` section
    "signature",  # as Python prints it, then the docstring
]

_LONGEST = 20_000  # parsed; beyond this it is all prose
_FIRST_SECTION = re.compile(
    r"^(?:(?<=\n\n)|\A)\w[\w -]*:(?: .*)?\n +\S"  # Google: any heading with an indented block
    r"|^(?:Args|Arguments|Params|Parameters):\n +\S"
    r"|^\w[\w ]*\n-{3,} *$"  # NumPy
    r"|^:(?:param|parameter|arg|argument|key|keyword|type|returns?|rtype|raises?)\b",  # Sphinx
    re.MULTILINE,
)
_ARGUMENTS = re.compile(r"^(?:Args|Arguments|Parameters|Params?): *\n(?:(?: +.*)?(?:\n|\Z))*", re.MULTILINE)


@dataclass(frozen=True)
class Docstring:
    raw: str = ""
    summary: str = ""
    body: str = ""
    parameters: dict[str, str] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    returns: str = ""
    returns_type: str = ""


@lru_cache(maxsize=1024)
def parse(raw: str, markups: tuple[Markup, ...]) -> Docstring:
    """Read in the markup that explains the most of it."""
    from docstring_parser import ParseError, google, numpydoc, rest

    parsers = {"google": google.parse, "numpy": numpydoc.parse, "sphinx": rest.parse}
    readings = []
    for markup in markups if len(raw) <= _LONGEST else ():
        try:
            readings.append(parsers[markup](raw))
        except (IndexError, ParseError):
            continue
    if not readings:
        return Docstring(raw, inspect.cleandoc(raw))
    best = max(readings, key=lambda reading: len(reading.meta))
    return Docstring(
        raw,
        best.short_description or "",
        best.long_description or "",
        {x.arg_name: x.description for x in best.params if x.description},
        {x.arg_name: x.type_name for x in best.params if x.type_name},
        (best.returns and best.returns.description) or "",
        (best.returns and best.returns.type_name) or "",
    )


def worded(docstring: Docstring, wording: Wording) -> str:
    cleaned = inspect.cleandoc(docstring.raw)
    match wording:
        case "raw":
            return docstring.raw
        case "signature":
            return docstring.raw.strip()
        case "dedented":
            return textwrap.dedent(docstring.raw).strip()
        case "prose":
            return _FIRST_SECTION.split(cleaned, maxsplit=1)[0].strip()
        case "summary and body" | "summary and body, close":
            between = "\n\n" if wording == "summary and body" else "\n"
            return between.join(filter(None, [docstring.summary, docstring.body]))
        case "paragraphs":
            return _paragraphs(cleaned)
        case "without arguments":
            return _ARGUMENTS.sub("", cleaned).strip()
    return cleaned


def _paragraphs(cleaned: str) -> str:
    kept = []
    for paragraph in cleaned.split("\n\n"):
        if paragraph.startswith(("Args:", "Returns:", "Example:")):
            break
        kept.append(paragraph)
    return " ".join(kept).strip()
