"""Builds the requests of small logs."""

import json

POLICY = "Check the order before you refund it, and say what you did. " * 300
MARK = {"cache_control": {"type": "ephemeral"}}
SCHEMA = {"type": "object", "properties": {"order": {"type": "string"}}}


def tools(*names):
    return [{"name": name, "description": f"Use this to {name} an order.", "input_schema": SCHEMA} for name in names]


def turns(question, steps):
    messages = [{"role": "user", "content": question}]
    for step in range(steps):
        call = f"{question}-{step}"
        messages += [
            {"role": "assistant", "content": [{"type": "tool_use", "id": call, "name": "find", "input": {}}]},
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": call, "content": f"row {step} " * 200}],
            },
        ]
    return messages


def claude(question="Hi", steps=0, policy=POLICY, **more):
    system = [{"type": "text", "text": policy} | MARK]
    body = {"model": "claude-sonnet-4-6", "tools": tools("find", "refund"), "system": system}
    return body | {"messages": turns(question, steps)} | MARK | more


def gpt(question="Hi", **more):
    return {
        "model": "gpt-4.1",
        "messages": [{"role": "system", "content": POLICY}, {"role": "user", "content": question}],
    } | more


def jsonl(*lines):
    return "".join(json.dumps(line) + "\n" for line in lines).encode()
