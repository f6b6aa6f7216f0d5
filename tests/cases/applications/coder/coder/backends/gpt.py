from openai import AsyncOpenAI

from coder.backends.registry import register
from coder.backends.retries import with_retries


@register("gpt")
class Gpt:
    def __init__(self):
        self.client = AsyncOpenAI()

    @with_retries
    async def complete(self, turns, offered):
        instructions, items = None, turns
        if turns and turns[0]["role"] == "system":
            instructions, items = turns[0]["content"], turns[1:]
        answer = await self.client.responses.create(
            model="gpt-5.4",
            instructions=instructions,
            input=items,
            tools=[{"type": "function", **x} for x in offered],
        )
        calls = [{"name": item.name} for item in answer.output if item.type == "function_call"]
        return {"content": answer.output_text, "calls": calls}
