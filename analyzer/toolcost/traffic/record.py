"""One line of a request log."""

import json
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, get_args

from msgspec import Struct

from toolcost.model.request import Api, Request
from toolcost.providers.models import provider_named
from toolcost.providers.wire import read_request
from toolcost.providers.wire.parts import get
from toolcost.results.replay import Damage
from toolcost.traffic.reply import Reply, read_reply

_APIS: dict[str, Api] = {api.lower(): api for api in get_args(Api)}
_LAST_SECOND = 10**11  # a larger number is in milliseconds


class LogEntry(Struct, frozen=True, kw_only=True):
    log: str
    line: int  # in a cassette, the number of the interaction
    request: Request
    model: str | None  # as the log spells it; the request may be moved to the model that this one is `like`
    reply: Reply
    at: float | None  # seconds since 1970
    run: str | None
    task: str | None
    expected_tool: str | None
    creates_cache: bool  # a Gemini explicit cache, rather than a reply
    in_order: bool  # the log is known to list requests of one moment as they were sent


def read_record(entry: Any, log: str, line: int, *, host: str = "", in_order: bool = False) -> LogEntry | Damage:
    """The entry is a request body, or a dict that holds one under "request"."""
    about = entry if isinstance(entry, dict) and "request" in entry else {}
    body = about.get("request", entry)
    prompt = get(body, "messages", "input", "contents", "systemInstruction")
    if not isinstance(prompt, list | dict | str):
        return Damage(log, line, "no request: it has no messages, input or contents")
    api, provider = _label(about.get("api")), _label(about.get("provider"))
    if api and api.lower() not in _APIS:
        return Damage(log, line, f'"api" is not one of {", ".join(_APIS.values())}')
    try:
        at = _seconds(about.get("at"))
    except (ValueError, OverflowError, OSError):
        return Damage(log, line, '"at" is neither an ISO 8601 time nor seconds since 1970')
    request = read_request(
        body,
        api=_APIS[api.lower()] if api else None,
        provider=provider and (provider_named(provider) or provider.lower()),
        model=_label(about.get("model")),
    )
    reply = read_reply(about.get("response"), about.get("usage"))
    names_cache = "cachedContents/" in (reply.id or "") or get(body, "ttl", "expireTime") is not None
    return LogEntry(
        log=log,
        line=line,
        request=request.with_code(host=host),
        model=request.model,
        reply=reply,
        at=at,
        run=_label(about.get("run")),
        task=_label(about.get("task")),
        expected_tool=_label(about.get("expected_tool")),
        creates_cache=request.api == "generateContent" and names_cache,
        in_order=in_order,
    )


def _label(value: object) -> str | None:
    if value is None:
        return None
    return (value.strip() if isinstance(value, str) else json.dumps(value, default=str)) or None


def _seconds(value: object) -> float | None:
    text = str(value).strip()
    if value is None or not text:
        return None
    if text.replace(".", "", 1).isdigit():
        number = float(text)
        moment = datetime.fromtimestamp(number / 1000 if number > _LAST_SECOND else number, UTC)
    else:
        moment = parsedate_to_datetime(text) if text[0].isalpha() else datetime.fromisoformat(text.upper())
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
