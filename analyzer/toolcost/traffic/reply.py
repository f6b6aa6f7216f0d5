"""What a recorded response says: the usage that was billed, and the model's turn."""

import re
from typing import Any

from msgspec import Struct

from toolcost.cost.simulation import Usage
from toolcost.model.request import TIER_SETTINGS, Block
from toolcost.providers.wire.messages import read_messages
from toolcost.providers.wire.parts import as_dict, as_list, get, known_text


class Reply(Struct, frozen=True):
    billed: Usage | None = None
    output_tokens: int | None = None
    blocks: tuple[Block, ...] | None = None  # None if the log has no response
    id: str | None = None  # of the response, or of the explicit cache that the request created
    tier: dict[str, str] = {}  # the settings that it was served under, which may differ from those asked for


def read_reply(response: object, usage: object = None) -> Reply:
    """The response is a body, or the list of a stream's events."""
    bodies = [_body(event) for event in as_list(response) if isinstance(event, dict) and not event.get("error")]
    counts: dict[str, Any] = {}
    for found in (*(get(body, "usage", "usageMetadata") for body in bodies), usage):
        counts |= {key: value for key, value in as_dict(found).items() if value is not None}
    turns = [turn for body in bodies for turn in _turns(body)]
    return Reply(
        billed=_billed(counts),
        output_tokens=_output_tokens(counts),
        blocks=tuple(read_messages(turns, "response")[1]) if turns else None,
        id=next(filter(None, (known_text(get(body, "id", "name")) for body in bodies)), None),
        tier={
            key: value for body in (*bodies, counts) for key in TIER_SETTINGS if (value := known_text(body.get(key)))
        },
    )


def called_tools(blocks: tuple[Block, ...]) -> list[str]:
    names = (block.text.partition(" ")[0] for block in blocks if block.kind == "tool_call")
    return list(filter(None, names))  # a stream's later pieces of a call have no name


def _body(event: dict[str, Any]) -> dict[str, Any]:
    return (
        as_dict(get(event, "response", "message", "metadata") if "type" in event and "content" not in event else None)
        or event
    )


def _turns(body: dict[str, Any]) -> list[Any]:
    match body:
        case {"choices": [dict(choice), *_]}:
            return [{"role": "assistant"} | as_dict(get(choice, "message", "delta"))]
        case {"candidates": [{"content": turn}, *_]} | {"output": {"message": turn}}:
            return [turn]
        case {"output": list(items)}:
            return items
        case {"content": content} | {"content_block": content}:
            return [{"role": "assistant", "content": content}]
    return []


def _count(counts: object, *names: str) -> int | None:
    value = get(counts, *names)
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,12}", value):  # as Protocol Buffers write integers in JSON
        return int(value)
    return int(value) if isinstance(value, int | float) and 0 <= value < 10**12 else None


def _billed(counts: dict[str, Any]) -> Usage | None:
    details = get(counts, "prompt_tokens_details", "input_tokens_details")
    # Claude and Converse count reads and writes apart from the input; the others include them.
    read_apart = _count(counts, "cache_read_input_tokens", "cacheReadInputTokens") or 0
    written_apart = _count(counts, "cache_creation_input_tokens", "cacheWriteInputTokens") or 0
    read = read_apart or _count(details, "cached_tokens") or _count(counts, "num_cached_tokens")
    read = read or _count(counts, "cachedContentTokenCount", "prompt_cache_hit_tokens", "cache_read_tokens") or 0
    written = written_apart or _count(details, "cache_write_tokens") or _count(counts, "cache_write_tokens") or 0
    total = _count(counts, "prompt_tokens", "promptTokenCount")
    if counts.keys() == {"totalTokenCount"} and (size := _count(counts, "totalTokenCount")):  # a new explicit cache
        return Usage(size, 0, size)
    if total is None:
        if (total := _count(counts, "inputTokens")) is None:
            return None
        total += read_apart + written_apart
    return Usage(max(total, read), read, written)


def _output_tokens(counts: dict[str, Any]) -> int | None:
    visible = _count(counts, "outputTokens", "completion_tokens", "candidatesTokenCount")
    return None if visible is None else visible + (_count(counts, "thoughtsTokenCount") or 0)
