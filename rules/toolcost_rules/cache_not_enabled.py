from collections.abc import Iterator

from msgspec.structs import replace

from toolcost.config import AgentSettings
from toolcost.cost.prefix import LITTLE, Prefix, markers, prefix
from toolcost.model.cause import Hop
from toolcost.model.fault import CacheOff, Fault, Severity
from toolcost.model.request import Request
from toolcost.providers.layout import layout
from toolcost.providers.models import profile_of
from toolcost_rules import remedies
from toolcost_rules.cache_loss import sent_here
from toolcost_rules.rule import Rule

_STEADY_TRAFFIC = 288  # runs a day: one in every five minutes, which is how long the shortest cache lasts


def check(request: Request, settings: AgentSettings) -> Iterator[Fault]:
    if request.catalogue_only or request.prompt_only:
        return
    if (settings.runs_per_day or 0) >= _STEADY_TRAFFIC:
        request = replace(request, serves_callers=True)
    offered = prefix(request)
    if offered.model.instructions_last:
        yield from _uncached_instructions(request, offered)
    if not offered.opt_in or not request.breakpoints_known:
        return
    if next(markers(request), None) is None:
        yield from _no_breakpoint(request, offered)
    elif request.loop and request.loop.kind == "conversation" and not offered.history_cached:
        message = "No breakpoint covers the conversation, so every step pays full price for all earlier messages."
        remedy = f"Also put {remedies.marker(request)} on the newest message, and move it at each step."
        if _takes_request_breakpoint(request, offered):
            remedy = 'Also pass `cache_control={"type": "ephemeral"}` on the request, which marks the newest message.'
        yield from _fault(request, Severity.NOTE, message, request.cache_history or remedy)


def _no_breakpoint(request: Request, offered: Prefix) -> Iterator[Fault]:
    tokens, minimum = offered.static_tokens(), offered.model.minimum
    tool_loop = offered.conversation and request.loop is not None and _has_tools(request)
    worth_caching = tokens >= minimum or (tool_loop and _may_reach_minimum(request, offered))
    if tokens < minimum and not (_repeats(request) and (offered.conversation or not offered.known or tokens >= LITTLE)):
        return
    # Another maker's model behind the same API may have no cache, or an automatic one.
    foreign = request.model is not None and not profile_of(None, None, request.model).family

    size = f"{'' if offered.known else 'at least '}{tokens:,} static tokens" if tokens >= LITTLE else "its prefix"
    message = f"No cache breakpoint is set, so every request pays full price for {size}"
    message += " and the conversation." if offered.conversation else "."
    if offered.known and tokens < minimum:
        message += f" Nothing is cached until a request reaches {minimum:,} tokens."
    severity = Severity.WARNING if worth_caching and _repeats(request) and not foreign else Severity.NOTE
    remedy, trace = request.enable_caching or _switch_on(request, offered), tuple[Hop, ...]()
    named = request.setting_places.get("model")
    if (
        named
        and request.place
        and (named.path != request.place.path or not request.place.line <= named.line <= request.place.end_line)
    ):
        trace = (Hop(named, "this model caches only what it is asked to"),)
    if explicit := request.setting_places.get("prompt_cache_options"):
        remedy, trace = _switch_on(request, offered), (Hop(explicit, "automatic caching is switched off here"),)
    yield from _fault(request, severity, message, remedy, tokens, trace)


def _may_reach_minimum(request: Request, offered: Prefix) -> bool:
    """A list of tools or a prompt that is not known may be of any size. One tool, or a detail in a prompt, is small."""
    if not request.complete or any(tool.hosted for tool in request.tools):
        return True
    gaps = [part for part in offered.segments if part.section == "system" and part.block and part.block.unresolved]
    if any(part.tokens < LITTLE for part in gaps):
        return True
    details = len(gaps) + sum(bool(tool.unresolved) for tool in request.tools)
    return offered.static_tokens() + details * LITTLE >= offered.model.minimum


def _switch_on(request: Request, offered: Prefix) -> str:
    static = f"End the static text with {remedies.marker(request)}"
    if not offered.conversation:
        return f"{static}."
    if _takes_request_breakpoint(request, offered):
        return f'{static}, and pass `cache_control={{"type": "ephemeral"}}` on the request to cover the conversation.'
    return f"{static}, and put another on the newest message."


def _uncached_instructions(request: Request, offered: Prefix) -> Iterator[Fault]:
    late = [(part.block, part.tokens) for part in layout(request) if part.block and not part.cacheable]
    tokens = sum(size for _, size in late)
    if tokens >= offered.model.minimum:
        yield from _fault(
            request,
            Severity.WARNING if _repeats(request) else Severity.NOTE,
            f"This model never caches `instructions`, so every request pays full price for their {tokens:,} tokens.",
            "Move the static text to a developer message at the start of `input`.",
            tokens,
            tuple(Hop(block.place, "the instructions") for block, _ in late if block.place),
        )


def _takes_request_breakpoint(request: Request, offered: Prefix) -> bool:
    return request.api == "messages" and offered.model.request_breakpoint


def _has_tools(request: Request) -> bool:
    return bool(request.tools or request.tool_gaps)


def _repeats(request: Request) -> bool:
    return request.loop is not None or request.serves_callers or bool(request.tools)


def _fault(
    request: Request, severity: Severity, message: str, remedy: str, tokens: int = 0, trace: tuple[Hop, ...] = ()
) -> Iterator[Fault]:
    if request.place:
        yield Fault(
            severity=severity,
            message=message,
            help=remedy,
            place=request.place,
            trace=(*trace, *sent_here(request)),
            subject="instructions" if trace else "",
            tokens=tokens or None,
            waste=CacheOff(),
        )


EXPLANATION = """\
## What it does

Reports a prefix that is sent again and again, but never cached:

- Claude or Bedrock with no breakpoint anywhere in the request.
- GPT-5.6 or later in explicit mode, with no breakpoint.
- Long top-level `instructions` on GPT-6.2 or later, which places them last and never caches them.

It is a note when the prefix is under the model's minimum, when nothing shows that the request repeats, or when
breakpoints cover the static text but never the conversation. A tool loop whose tool list or whole prompt is unknown is
taken to reach the minimum; a single unknown tool, or a detail in a known prompt, counts as 128 tokens. A request
counts as repeated if it is in a loop or a web handler, has tools, or `runs-per-day` is 288 or more.

## Why it matters

These providers cache only what they are asked to, and say nothing otherwise. A cached token costs a tenth of the input
price or less, and an agent resends its whole prefix on every step.

## Remedy

On Claude, put `"cache_control": {"type": "ephemeral"}` on the last static system block. In a conversation, also pass it
on the request, which marks the newest message. On Converse, add `{"cachePoint": {"type": "default"}}` to `system` and
to the newest message. On GPT-6.2, move static instructions to a developer message. In a framework, the finding names
the setting to use.

## Known limits

A gateway that adds breakpoints is not visible in the source. A cache write costs a quarter more than plain input, so
caching does not pay if requests are further apart than the cache lasts.
"""

FAULTY = """\
import anthropic

POLICY = "Refunds above the limit need the approval of a supervisor. " * 400


def triage(tickets):
    system = [{"type": "text", "text": POLICY}]
    for ticket in tickets:
        messages = [{"role": "user", "content": ticket}]
        yield anthropic.Anthropic().messages.create(
            model="claude-sonnet-4-6", max_tokens=256, system=system, messages=messages
        )
"""

RULE = Rule(
    name="cache-not-enabled",
    summary="A repeated prefix is never cached, because nothing asks for it or it stands in the wrong place.",
    explanation=EXPLANATION,
    faulty=FAULTY,
    mended=FAULTY.replace("POLICY}", 'POLICY, "cache_control": {"type": "ephemeral"}}'),
    check=check,
)
