# why: The constant is a tuple, so the joined default is the same in every process.
# source: https://github.com/sooperset/mcp-atlassian/issues/1662
import anthropic
from constants import ORDER_COLUMNS, POLICY
from pydantic import BaseModel, Field


class FindOrder(BaseModel):
    order_id: str
    columns: str = Field(default=",".join(ORDER_COLUMNS), description="The columns to return.")


TOOLS = [{"name": "find_order", "description": "Look up an order.", "input_schema": FindOrder.model_json_schema()}]


def main():
    client = anthropic.Anthropic()
    messages = [{"role": "user", "content": "Where is order 1042?"}]
    for _ in range(10):
        reply = client.messages.create(
            model="claude-haiku-4-5",
            max_tokens=1024,
            system=[{"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral"}}],
            tools=TOOLS,
            messages=messages,
            cache_control={"type": "ephemeral"},
        )
        messages.append({"role": "assistant", "content": reply.content})
        if reply.stop_reason != "tool_use":
            return reply.content[0].text
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": f"{call.name}: no match"}
            for call in reply.content
            if call.type == "tool_use"
        ]
        messages.append({"role": "user", "content": results})


if __name__ == "__main__":
    print(main())
