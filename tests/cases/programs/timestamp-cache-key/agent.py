# why: The cache key includes the time of the call, so no two requests are routed to the same cache.
# source: https://github.com/Lingtai-AI/lingtai-kernel/pull/470
import time

from openai import OpenAI

POLICY = (
    "Give fares with taxes included and name the carrier. Never change a booking until the traveller has agreed. " * 400
)
SCHEMA = {"type": "object", "properties": {"booking": {"type": "string"}}, "required": ["booking"]}
TOOLS = [
    {
        "type": "function",
        "function": {"name": "change_seat", "description": "Pick another seat.", "parameters": SCHEMA},
    },
    {
        "type": "function",
        "function": {"name": "fare_rules", "description": "Show the rules of a fare.", "parameters": SCHEMA},
    },
    {"type": "function", "function": {"name": "get_booking", "description": "Fetch a booking.", "parameters": SCHEMA}},
]


def main():
    client = OpenAI()
    messages = [{"role": "system", "content": POLICY}, {"role": "user", "content": "Can I move my flight to Friday?"}]
    for _ in range(10):
        key = f"travel-{time.time_ns()}"  # expect: volatile-cache-key
        reply = client.chat.completions.create(model="gpt-4.1", messages=messages, tools=TOOLS, prompt_cache_key=key)
        message = reply.choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message.model_dump(exclude_none=True))
        for call in message.tool_calls:
            messages.append({"role": "tool", "tool_call_id": call.id, "content": f"{call.function.name}: no match"})


if __name__ == "__main__":
    print(main())
