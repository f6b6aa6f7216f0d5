from datetime import datetime

import anthropic

POLICY = "Look an order up before you promise anything about it. " * 400
NAMES = {"find_order", "refund", "web_search"}
TOOLS = [{"name": name, "description": f"Use {name}.", "input_schema": {"type": "object"}} for name in NAMES]
CACHED = {"cache_control": {"type": "ephemeral"}}


def support(question):
    messages = [{"role": "user", "content": question}]
    for _ in range(20):
        system = [{"type": "text", "text": f"It is {datetime.now()}. {POLICY}", **CACHED}]
        reply = anthropic.Anthropic().messages.create(
            model="claude-sonnet-4-6", max_tokens=500, system=system, tools=TOOLS, messages=messages[-6:], **CACHED
        )
        messages.append({"role": "assistant", "content": reply.content})


def triage(tickets):
    for ticket in tickets:
        messages = [{"role": "user", "content": ticket}]
        yield anthropic.Anthropic().messages.create(
            model="claude-sonnet-4-6", max_tokens=50, system=POLICY, messages=messages
        )
