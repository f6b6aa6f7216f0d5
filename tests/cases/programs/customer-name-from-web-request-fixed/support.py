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
client = anthropic.Anthropic()


def converse(system, question):
    messages = [{"role": "user", "content": question}]
    for _ in range(10):
        reply = client.messages.create(
            model="claude-sonnet-4-6",
            max_tokens=1024,
            system=system,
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
