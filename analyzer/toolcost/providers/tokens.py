"""The input tokens that a provider bills for each part of a request."""

from collections.abc import Sequence

from toolcost.model.request import Block, Request, Tool
from toolcost.providers import rendering
from toolcost.providers.models import ModelProfile, profile
from toolcost.providers.vocabulary import count_text as count_text

_RENDERINGS = {"json": rendering.as_json, "compact": rendering.as_compact_json, "typescript": rendering.as_typescript}


def text_tokens(request: Request, text: str) -> int:
    """The tokens of some prose in this request's model."""
    return _text_tokens(profile(request), text)


def tool_tokens(request: Request) -> list[int]:
    """The size of each tool, in order. A hosted tool's is unknown and given as 0."""
    model = profile(request)
    return [_tool_tokens(model, tool) for tool in request.tools]


def tool_prompt_tokens(request: Request) -> int:
    """What the provider adds once to a request that has tools."""
    if not request.tools:
        return 0
    model = profile(request)
    if request.tool_choice.mode in ("any", "tool") and model.forced_tool_prompt is not None:
        return model.forced_tool_prompt
    return model.tool_prompt


def catalogue_tokens(request: Request) -> int:
    """What the tools add to every request: all but the deferred ones, and the provider's tool prompt."""
    sizes = zip(request.tools, tool_tokens(request), strict=True)
    return tool_prompt_tokens(request) + sum(size for tool, size in sizes if not tool.deferred)


def block_tokens(request: Request, blocks: Sequence[Block]) -> list[int]:
    """The size of each block. The first of a message also pays for the message's frame."""
    model = profile(request)
    sizes = []
    previous = None
    for block in blocks:
        opens_message = block.message is not None and block.message != previous
        sizes.append(_text_tokens(model, block.text) + model.per_message * opens_message)
        previous = block.message
    return sizes


def system_tokens(request: Request) -> int:
    return sum(block_tokens(request, request.system))


def closing_tokens(request: Request) -> int:
    """What follows the last message, to open the reply."""
    return profile(request).per_request


def input_tokens(request: Request) -> int:
    messages = sum(block_tokens(request, request.messages))
    return catalogue_tokens(request) + system_tokens(request) + messages + closing_tokens(request)


def _text_tokens(model: ModelProfile, text: str) -> int:
    return round(count_text(text) * model.text_ratio * model.tokenizer_ratio)


def _tool_tokens(model: ModelProfile, tool: Tool) -> int:
    if tool.hosted:
        return 0
    rendered = count_text(_RENDERINGS[model.tool_format](tool))
    return round((rendered * model.tool_ratio + model.per_tool) * model.tokenizer_ratio)
