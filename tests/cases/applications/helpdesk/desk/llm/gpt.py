from openai import OpenAI

from desk.llm.base import Provider, Reply, ToolCall


def to_wire(message):
    wire = {"role": message.role, "content": message.text}
    if message.call_id:
        wire["tool_call_id"] = message.call_id
    if message.calls:
        wire["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.calls
        ]
    return wire


def to_function(spec):
    function = {"name": spec["name"], "description": spec["description"], "parameters": spec["schema"]}
    return {"type": "function", "function": function}


class GptProvider(Provider):
    def __init__(self, model):
        self.model = model
        self.client = OpenAI()

    def send_once(self, history, specs):
        options = {"tools": [to_function(spec) for spec in specs]} if specs else {}
        answer = self.client.chat.completions.create(
            model=self.model, messages=[to_wire(x) for x in history], **options
        )
        said = answer.choices[0].message
        calls = [ToolCall(x.id, x.function.name, x.function.arguments) for x in said.tool_calls or []]
        return Reply(said.content or "", calls)
