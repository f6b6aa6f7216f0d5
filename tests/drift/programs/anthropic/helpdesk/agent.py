"""Helpdesk assistant: a hand-written loop over schemas kept in a JSON file."""

import json
from pathlib import Path

import anthropic

MODEL = "claude-sonnet-5-6"
SYSTEM = "You triage IT tickets. Search before you open a new one."
TEAMS = ["network", "identity", "hardware"]

with open(Path(__file__).parent / "tools.json") as handle:
    TICKET_TOOLS = json.load(handle)

ESCALATE = {
    "name": "escalate",
    "description": ("Page the on-call engineer of one team. Use it only when more than one person cannot work."),
    "input_schema": {
        "type": "object",
        "properties": {
            "ticket_id": {"type": "string"},
            "team": {"type": "string", "enum": TEAMS},
        },
        "required": ["ticket_id", "team"],
    },
    "cache_control": {"type": "ephemeral"},
}


def answer(question: str) -> str:
    client = anthropic.Anthropic()
    messages = [{"role": "user", "content": question}]
    while True:
        response = client.messages.create(
            model=MODEL, max_tokens=1024, system=SYSTEM, tools=TICKET_TOOLS + [ESCALATE], messages=messages
        )
        if response.stop_reason != "tool_use":
            return response.content[0].text
        results = [
            {"type": "tool_result", "tool_use_id": block.id, "content": "ok"}
            for block in response.content
            if block.type == "tool_use"
        ]
        messages += [{"role": "assistant", "content": response.content}, {"role": "user", "content": results}]


if __name__ == "__main__":
    print(answer("The VPN drops every ten minutes."))
