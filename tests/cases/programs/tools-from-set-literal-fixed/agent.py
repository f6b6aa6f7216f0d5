# why: The set of names is sorted before it is walked, so every process sends the same tool order.
import anthropic

POLICY = (
    "Check the order before you promise anything. Refunds above the limit need the approval of a supervisor. " * 400
)
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
DESCRIPTIONS = {
    "find_order": "Look up an order.",
    "issue_refund": "Refund an order.",
    "list_items": "List the items of an order.",
    "resend_invoice": "Send the invoice again.",
    "track_parcel": "Say where a parcel is.",
}
ENABLED = {"find_order", "issue_refund", "list_items", "resend_invoice", "track_parcel"}


def main():
    client = anthropic.Anthropic()
    tools = [{"name": name, "description": DESCRIPTIONS[name], "input_schema": SCHEMA} for name in sorted(ENABLED)]
    messages = [{"role": "user", "content": "Where is order 1042?"}]
    while True:
        reply = client.messages.create(
            model="claude-sonnet-4-6",
            max_tokens=1024,
            system=[{"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral"}}],
            tools=tools,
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
