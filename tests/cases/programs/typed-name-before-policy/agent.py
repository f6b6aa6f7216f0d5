# why: A name read with input() opens the developer message, ahead of the static policy.
import io
import os
import sys

from openai import OpenAI

POLICY = (
    "Give fares with taxes included and name the carrier. Never change a booking until the traveller has agreed. " * 400
)
SCHEMA = {"type": "object", "properties": {"booking": {"type": "string"}}, "required": ["booking"]}
TOOLS = [
    {"type": "function", "name": "change_seat", "description": "Pick another seat.", "parameters": SCHEMA},
    {"type": "function", "name": "fare_rules", "description": "Show the rules of a fare.", "parameters": SCHEMA},
    {"type": "function", "name": "get_booking", "description": "Fetch a booking.", "parameters": SCHEMA},
]


def main():
    client = OpenAI()
    opening = "Traveller: " + input("Your name? ").strip() + "\n"  # expect: per-user-prefix
    items = [
        {"role": "developer", "content": opening + POLICY},
        {"role": "user", "content": "Can I move my flight to Friday?"},
    ]
    for _ in range(10):
        reply = client.responses.create(model="gpt-5-mini", tools=TOOLS, input=items)
        calls = [item for item in reply.output if item.type == "function_call"]
        if not calls:
            return reply.output_text
        items += reply.output
        for call in calls:
            items.append({"type": "function_call_output", "call_id": call.call_id, "output": f"{call.name}: no match"})


if __name__ == "__main__":
    sys.stdin = io.StringIO(os.environ["CASE_USER"] + "\n")
    print(main())
