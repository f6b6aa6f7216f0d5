# why: The system message opens with the time to the second, ahead of the whole static policy.
# source: https://github.com/HKUDS/nanobot/issues/226
from datetime import datetime

from openai import OpenAI

POLICY = (
    "Check the order before you promise anything. Refunds above the limit need the approval of a supervisor. " * 400
)
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
TOOLS = [
    {"type": "function", "function": {"name": "find_order", "description": "Look up an order.", "parameters": SCHEMA}},
    {"type": "function", "function": {"name": "issue_refund", "description": "Refund an order.", "parameters": SCHEMA}},
    {
        "type": "function",
        "function": {"name": "list_items", "description": "List the items of an order.", "parameters": SCHEMA},
    },
]


def main():
    client = OpenAI()
    now = datetime.now().strftime("%Y-%m-%d %H:%M:%S")  # expect: volatile-prefix
    messages = [
        {"role": "system", "content": f"It is now {now}.\n\n{POLICY}"},
        {"role": "user", "content": "Where is order 1042?"},
    ]
    for _ in range(10):
        reply = client.chat.completions.create(model="gpt-4.1", messages=messages, tools=TOOLS)
        message = reply.choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message.model_dump(exclude_none=True))
        for call in message.tool_calls:
            messages.append({"role": "tool", "tool_call_id": call.id, "content": f"{call.function.name}: no match"})


if __name__ == "__main__":
    print(main())
