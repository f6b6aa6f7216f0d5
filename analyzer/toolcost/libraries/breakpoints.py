"""Breakpoints that a library sets on the user's behalf."""

from msgspec.structs import replace

from toolcost.model.request import Breakpoint, Request


def marked(
    request: Request, marker: Breakpoint, *, tools: bool = False, system: bool | int = False, history: bool = False
) -> Request:
    """Mark the last tool, the last system block (or block number `system`, from 1), and the request itself."""
    if tools and (end := next((x for x in reversed(request.tools) if not x.deferred), None)):
        request = replace(request, tools=tuple(replace(x, breakpoint=marker) if x is end else x for x in request.tools))
    if system and request.system:
        blocks = list(request.system)
        last = -1 if system is True else min(system, len(blocks)) - 1
        blocks[last] = replace(blocks[last], breakpoint=marker)
        request = replace(request, system=tuple(blocks))
    return replace(request, breakpoint=marker) if history else request
