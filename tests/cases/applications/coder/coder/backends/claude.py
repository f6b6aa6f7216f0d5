from anthropic import AsyncAnthropic

from coder.backends.registry import register
from coder.backends.retries import with_retries


@register("claude")
class Claude:
    def __init__(self):
        self.client = AsyncAnthropic()

    @with_retries
    async def complete(self, turns, offered):
        system = [{"type": "text", "text": turn["content"]} for turn in turns if turn["role"] == "system"]
        options = {}
        if offered:
            system[-1]["cache_control"] = options["cache_control"] = {"type": "ephemeral"}
        answer = await self.client.messages.create(
            model="claude-sonnet-4-6",
            max_tokens=4096,
            system=system,
            messages=[turn for turn in turns if turn["role"] != "system"],
            tools=[
                {"name": x["name"], "description": x["description"], "input_schema": x["parameters"]} for x in offered
            ],
            **options,
        )
        calls = [{"name": block.name} for block in answer.content if block.type == "tool_use"]
        return {"content": answer.content[0].text, "calls": calls}
