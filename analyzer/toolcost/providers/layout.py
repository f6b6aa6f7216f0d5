"""A request as the provider's cache sees it: segments, in the order in which they form the prompt."""

from msgspec import Struct
from msgspec.structs import replace

from toolcost.model.cause import Cause
from toolcost.model.request import Block, Breakpoint, Request, Tool
from toolcost.providers import tokens
from toolcost.providers.models import ModelProfile, Section, profile


class Segment(Struct, frozen=True, kw_only=True):
    """A tool, a block, or (with neither) text that the provider adds. Their tokens add up to the billed input."""

    section: Section
    tokens: int
    where: str = ""  # such as "tools[3]" or "messages[2].content[0]"
    tool: Tool | None = None
    block: Block | None = None
    breakpoint: Breakpoint | None = None  # at its end; a marker that the provider ignores is left out
    implicit: bool = False  # the provider sets that breakpoint, not the caller
    cacheable: bool = True  # false for what the provider puts after everything that it caches
    causes: tuple[Cause, ...] = ()  # the first segment of the tools also has those of the list as a whole


def layout(request: Request) -> list[Segment]:
    """Deferred tools are left out, as they are no part of the prefix."""
    model = profile(request)
    tool_prompt = tokens.tool_prompt_tokens(request)
    # The part that a forced choice lengthens comes late, so that such a choice loses only the messages.
    early_prompt = (
        min(tool_prompt, model.tool_prompt - model.tool_prompt_after_system)
        if model.tool_prompt_after_system
        else tool_prompt
    )
    tools = _tools(request, model, early_prompt)
    system = _blocks(request, model, "system", request.system)
    messages = _blocks(request, model, "messages", request.messages)

    last: list[Segment] = []
    if model.instructions_last:
        last = [replace(part, cacheable=False, breakpoint=None) for part in system if _is_top_level(part)]
        system = [part for part in system if not _is_top_level(part)]
    if added := tool_prompt - early_prompt + tokens.settings_tokens(request):
        messages.insert(0, Segment(section="messages", tokens=added))
    if closing := tokens.closing_tokens(request):
        last.append(Segment(section="messages", tokens=closing, cacheable=False))

    ahead = 0 if model.order == "tools-first" else len(system)
    segments = [*system[:ahead], *tools, *system[ahead:], *messages]
    _mark_end(segments, request, model)
    return segments + last


def cache_options(request: Request) -> dict[str, object]:
    """OpenAI's `prompt_cache_options`."""
    options = request.settings.get("prompt_cache_options")
    return options if isinstance(options, dict) else {}


def requested_lifetime(request: Request) -> str | None:
    """The name of the lifetime that the request asks for, where a breakpoint names none."""
    name = cache_options(request).get("ttl") or request.settings.get("prompt_cache_retention")
    return name if isinstance(name, str) else None


def request_marker(request: Request, model: ModelProfile) -> Breakpoint | None:
    """The breakpoint on the request itself, unless the model refuses it."""
    marker = request.breakpoint
    return marker if marker and model.max_breakpoints and (model.request_breakpoint or marker.adapted) else None


def _tools(request: Request, model: ModelProfile, prompt: int) -> list[Segment]:
    if not (request.tools or request.code.tool_gaps or request.code.tool_causes):
        return []
    segments = [Segment(section="tools", tokens=prompt, where="tools", causes=request.code.tool_causes)]
    for index, (tool, size) in enumerate(zip(request.tools, tokens.tool_tokens(request), strict=True)):
        if not tool.deferred:
            marker = tool.breakpoint if model.tool_breakpoints else None
            segments.append(
                Segment(
                    section="tools",
                    tokens=size,
                    where=f"tools[{index}]",
                    tool=tool,
                    breakpoint=marker,
                    causes=tool.causes,
                )
            )
    return segments


def _blocks(request: Request, model: ModelProfile, section: Section, blocks: tuple[Block, ...]) -> list[Segment]:
    return [
        Segment(
            section=section,
            tokens=size,
            where=block.where,
            block=block,
            breakpoint=block.breakpoint if model.max_breakpoints else None,
            causes=tuple(variation.cause for variation in block.variations),
        )
        for block, size in zip(blocks, tokens.block_tokens(request, blocks), strict=True)
    ]


def _is_top_level(segment: Segment) -> bool:
    return segment.block is not None and segment.block.message is None


def _mark_end(segments: list[Segment], request: Request, model: ModelProfile) -> None:
    """Adds the breakpoint that belongs to no block: the request's own, or the provider's implicit one."""
    implicit = model.caching == "automatic" and model.max_breakpoints > 0
    if implicit and cache_options(request).get("mode") != "explicit":
        marker = Breakpoint(ttl=requested_lifetime(request))
        ends = [at for at, part in enumerate(segments) if part.block and part.block.role != "assistant"]
    elif accepted := request_marker(request, model):
        marker = accepted
        ends = [at for at, part in enumerate(segments) if part.block or part.tool]
    else:
        return
    if ends and not ((own := segments[ends[-1]].breakpoint) and own.certain):
        segments[ends[-1]] = replace(segments[ends[-1]], breakpoint=marker, implicit=implicit)
