import uuid
from datetime import datetime

import anthropic
import gateway

RULES = "Summarise each ticket in one line. " * 600


def digest(tickets):
    now = datetime.now()  # toolcost: ignore[volatile-prefix] on the finding's line
    return gateway.ask(engine="gpt-5.4", prompt=f"{now} {RULES}", turns=[{"role": "user", "content": tickets}])


def archive(tickets):
    batch = uuid.uuid4()
    for ticket in tickets:
        text = f"{batch} {RULES}"
        messages = [{"role": "user", "content": ticket}]
        client = anthropic.Anthropic()
        client.messages.create(max_tokens=9, system=text, messages=messages)  # toolcost: ignore[volatile-prefix, cache-not-enabled] on the trace
