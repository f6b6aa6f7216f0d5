"""A VCR cassette's interactions, as the lines of a request log."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from urllib.parse import unquote

from toolcost.providers.models import provider_at
from toolcost.providers.wire.parts import as_dict, as_list, get

_APIS = {
    r"/chat/completions$": "chat",
    r"/responses$": "responses",
    r"/messages$|/invoke(-with-response-stream)?$|awPredict$": "messages",
    r"/converse(-stream)?$": "converse",
    r"enerateContent$|/cachedContents$": "generateContent",
}
_HOST = re.compile(r"\w+://(?:[^/@]*@)?(\[[^]/]*\]|[^/:]*)")
_LARGEST_BODY = 64 << 20


def interactions(document: object) -> list[Any] | None:
    found = get(document, "interactions", "http_interactions")
    return found if isinstance(found, list) else None


def log_lines(recorded: list[Any]) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Each call to a model that was answered, with its number and its host. Other traffic is passed over."""
    for number, interaction in enumerate(recorded, 1):
        request, response = get(interaction, "request"), get(interaction, "response")
        url = str(get(request, "uri", "url")).partition("?")[0]
        api = next((api for pattern, api in _APIS.items() if re.search(pattern, url)), None)
        status = get(get(response, "status"), "code") or get(response, "status_code", "code")
        if api is None or str(request.get("method")).upper() == "GET" or (isinstance(status, int) and status >= 400):
            continue
        headers = {str(name).lower(): value for name, value in as_dict(get(response, "headers")).items()}
        model = re.search(r"/model/(.+)/[\w-]+$|/models/([^/:]+):", url)
        host = found[1].lower() if (found := _HOST.match(url)) else ""
        yield (
            number,
            host,
            {
                "request": _body(request),
                "response": _body(response),
                "api": api,
                "provider": provider_at(host),
                "model": model and unquote(model[1] or model[2]),
                "at": next(iter(as_list(headers.get("date"))), None) or get(interaction, "recorded_at"),
            },
        )


def _body(message: object) -> Any:
    """JSON, or the events of a stream; None if it is neither."""
    body = get(message, "parsed_body", "body", "content")
    if isinstance(body, dict) and "string" in body:
        body = body["string"]
    try:
        if isinstance(body, bytes):
            body = (
                gzip.GzipFile(fileobj=BytesIO(body)).read(_LARGEST_BODY) if body[:2] == b"\x1f\x8b" else body
            ).decode()
        if not isinstance(body, str):
            return json.loads(json.dumps(body, default=str))  # YAML has more types than JSON
        events = re.findall(r"^data: ?(\{.*)$", body, re.MULTILINE)
        return list(map(json.loads, events)) if events else json.loads(body)
    except (ValueError, TypeError, OSError, EOFError, zlib.error):
        return None
