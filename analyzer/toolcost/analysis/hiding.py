"""Keeps the values of `env` out of the reasons for what is unresolved, which quote names and paths."""

import re
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from toolcost.model.cause import Unresolved
from toolcost.model.request import Request


def without_values(request: Request, env: Mapping[str, str]) -> Request:
    if not env:
        return request
    return replace(
        request,
        tools=tuple(replace(x, unresolved=_hidden(x.unresolved, env)) for x in request.tools),
        system=tuple(replace(x, unresolved=_hidden(x.unresolved, env)) for x in request.system),
        messages=tuple(replace(x, unresolved=_hidden(x.unresolved, env)) for x in request.messages),
    ).with_code(
        tool_gaps=_hidden(request.code.tool_gaps, env),
        variants=tuple(without_values(x, env) for x in request.code.variants),
    )


def _hidden(gaps: Iterable[Unresolved], env: Mapping[str, str]) -> tuple[Unresolved, ...]:
    """Whole words within quotes only, since a value may be as plain as `1` or `on`."""
    names = {value: name for name, value in env.items() if value}
    values = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"

    def hide(quoted: re.Match[str]) -> str:
        return re.sub(rf"(?<!\w)(?:{values})(?!\w)", lambda found: f"${names[found[0]]}", quoted[0])

    return tuple(replace(gap, reason=re.sub("`[^`]*`", hide, gap.reason)) for gap in gaps)
