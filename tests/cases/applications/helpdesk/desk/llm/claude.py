import json

import anthropic

from desk.llm.base import Provider, Reply, ToolCall

MARK = {"type": "ephemeral"}


def split_system(history):
    system, turns = "", []
    for message in history:
        if message.role == "system":
            system = message.text
        elif message.role == "tool":
            result = {"type": "tool_result", "tool_use_id": message.call_id, "content": message.text}
            turns.append({"role": "user", "content": [result]})
        else:
            blocks = [{"type": "text", "text": message.text}]
            for call in message.calls:
                blocks.append(
                    {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)}
                )
            turns.append({"role": message.role, "content": blocks})
    return system, turns


class ClaudeProvider(Provider):
    def __init__(self, model):
        self.model = model
        self.client = anthropic.Anthropic()

    def send_once(self, history, specs):
        system, turns = split_system(history)
        request = {"model": self.model, "max_tokens": 1024, "system": system, "messages": turns}
        if specs:
            request["system"] = [{"type": "text", "text": system, "cache_control": MARK}]
            request["cache_control"] = MARK
            request["tools"] = [
                {"name": spec["name"], "description": spec["description"], "input_schema": spec["schema"]}
                for spec in specs
            ]
        answer = self.client.messages.create(**request)
        text = "".join(block.text for block in answer.content if block.type == "text")
        uses = [block for block in answer.content if block.type == "tool_use"]
        return Reply(text, [ToolCall(use.id, use.name, json.dumps(use.input)) for use in uses])
