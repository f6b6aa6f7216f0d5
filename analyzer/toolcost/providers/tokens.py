"""The input tokens that a provider bills for each part of a request."""

import re
from collections.abc import Sequence

from toolcost.model.request import Block, Request, Tool
from toolcost.providers import rendering
from toolcost.providers.models import ModelProfile, profile
from toolcost.providers.vocabulary import count_text as count_text

_MEDIA = 1000  # a guess for any image, document or sound, which are never decoded
_DIGIT_GROUPS = re.compile(r"\d{2,3}")  # which o200k_base counts as one token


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
    forced = request.tool_choice.mode in ("any", "tool")
    size = (forced and model.forced_tool_prompt) or model.tool_prompt
    if model.tools_in_system and not request.system:
        size += model.per_message
    if request.settings.get("parallel_tool_calls") is False:
        size += model.serial_calls_prompt
    return size


def catalogue_tokens(request: Request) -> int:
    """What the tools add to every request: all but the deferred ones, and the provider's tool prompt."""
    sizes = zip(request.tools, tool_tokens(request), strict=True)
    return tool_prompt_tokens(request) + sum(size for tool, size in sizes if not tool.deferred)


def block_tokens(request: Request, blocks: Sequence[Block]) -> list[int]:
    """The size of each block. The first of a message also pays for the message's frame."""
    model = profile(request)
    sizes = []
    for index, block in enumerate(blocks):
        opens_message = index == 0 or block.message != blocks[index - 1].message
        size = _MEDIA if block.kind == "media" else _text_tokens(model, block.text)
        is_call = block.kind in ("tool_call", "tool_result")
        sizes.append(size + model.per_message * opens_message + model.per_call * is_call)
    return sizes


def system_tokens(request: Request) -> int:
    return sum(block_tokens(request, request.system))


def closing_tokens(request: Request) -> int:
    """What follows the last message, to open the reply."""
    model = profile(request)
    size = model.per_request
    if model.named_choice_prompt and request.tool_choice.mode == "tool":
        size += model.named_choice_prompt + count_text(request.tool_choice.name or "")
    return size


def settings_tokens(request: Request) -> int:
    """What thinking and a response schema add."""
    model = profile(request)
    thinking = request.settings.get("thinking")
    size = model.thinking_prompt if isinstance(thinking, dict) and thinking.get("type") == "enabled" else 0
    schema = rendering.response_schema(request.settings)
    return size + (model.schema_prompt + _text_tokens(model, schema) if schema else 0)


def input_tokens(request: Request) -> int:
    messages = sum(block_tokens(request, request.messages))
    added = settings_tokens(request) + closing_tokens(request)
    return catalogue_tokens(request) + system_tokens(request) + messages + added


def _text_tokens(model: ModelProfile, text: str) -> int:
    return round(_count(model, text) * model.text_ratio * model.tokenizer_ratio)


def _count(model: ModelProfile, text: str) -> int:
    if not model.splits_finely:
        return count_text(text)
    return count_text(text) + text.count("_") + sum(len(group) - 1 for group in _DIGIT_GROUPS.findall(text))


def _tool_tokens(model: ModelProfile, tool: Tool) -> int:
    if tool.hosted:
        return 0
    size: float = model.per_tool
    if model.tool_format == "values":
        pieces = rendering.as_values(tool)
        size += model.per_value * len(pieces) + model.per_nested_object * max(pieces.count("object") - 1, 0)
    else:
        pieces = [rendering.as_json(tool) if model.tool_format == "json" else rendering.as_typescript(tool)]
    size += model.tool_ratio * sum(_count(model, piece) for piece in pieces)
    return round(size * model.tokenizer_ratio)
