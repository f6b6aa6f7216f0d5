# why: A tool call is forced on every step, but the loop ends when the model calls the tool that carries its answer.
import anthropic

POLICY = (
    "Check the order before you promise anything. Refunds above the limit need the approval of a supervisor. " * 400
)
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
TOOLS = [
    {"name": "find_order", "description": "Look up an order.", "input_schema": SCHEMA},
    {"name": "issue_refund", "description": "Refund an order.", "input_schema": SCHEMA},
    {"name": "list_items", "description": "List the items of an order.", "input_schema": SCHEMA},
]
ANSWER = {
    "name": "answer",
    "description": "Give the final answer.",
    "input_schema": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
}


def solve(client, question):
    messages = [{"role": "user", "content": question}]
    for _ in range(10):
        reply = client.messages.create(
            model="claude-sonnet-4-6",
            max_tokens=1024,
            system=[{"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral"}}],
            tools=[*TOOLS, ANSWER],
            tool_choice={"type": "any", "disable_parallel_tool_use": True},
            messages=messages,
            cache_control={"type": "ephemeral"},
        )
        call = reply.content[-1]
        if call.name == "answer":
            return call.input["text"]
        result = {"type": "tool_result", "tool_use_id": call.id, "content": "no match"}
        messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]


if __name__ == "__main__":
    print(solve(anthropic.Anthropic(), "Where is order 1042?"))
