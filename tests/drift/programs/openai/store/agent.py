"""Shop assistant whose tools are pydantic models."""

import openai
from openai import OpenAI
from schemas import ChangeAddress, FindOrders, RefundOrder

TOOLS = [
    openai.pydantic_function_tool(FindOrders),
    openai.pydantic_function_tool(RefundOrder, name="refund_order"),
    openai.pydantic_function_tool(
        ChangeAddress, name="change_address", description="Redirect a parcel that has not shipped."
    ),
    {
        "type": "function",
        "function": {
            "name": "opening_hours",
            "description": "Hours of the phone line.",
            "parameters": {"type": "object", "properties": {}},
        },
    },
]


def main() -> None:
    client = OpenAI()
    messages = [
        {"role": "system", "content": "You help customers of a bicycle shop."},
        {"role": "user", "content": "Where is my saddle?"},
    ]
    for _ in range(6):
        message = (
            client.chat.completions.create(model="gpt-5.4-mini", messages=messages, tools=TOOLS).choices[0].message
        )
        if not message.tool_calls:
            print(message.content)
            return
        messages.append(message)
        for call in message.tool_calls:
            messages.append({"role": "tool", "tool_call_id": call.id, "content": "[]"})


if __name__ == "__main__":
    main()
