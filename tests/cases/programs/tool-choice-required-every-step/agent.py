# why: Every step requires a tool call, but the loop only returns on a reply without one, so it always runs to its limit.
# source: https://github.com/agno-agi/agno/issues/3291
from openai import OpenAI

POLICY = (
    "Quote the catalogue entry for each title that you name. A loan may be renewed twice and no more than that. " * 400
)
SCHEMA = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}
TOOLS = [
    {
        "type": "function",
        "function": {"name": "check_shelf", "description": "Say whether a title is in.", "parameters": SCHEMA},
    },
    {
        "type": "function",
        "function": {"name": "find_reviews", "description": "Find reviews of a title.", "parameters": SCHEMA},
    },
    {"type": "function", "function": {"name": "place_hold", "description": "Reserve a title.", "parameters": SCHEMA}},
]


def main():
    client = OpenAI()
    messages = [{"role": "system", "content": POLICY}, {"role": "user", "content": "Is the atlas on the shelf?"}]
    for step in range(25):
        reply = client.chat.completions.create(
            model="gpt-4.1",
            messages=messages,
            tools=TOOLS,
            tool_choice="required",  # expect: forced-tool-loop
        )
        message = reply.choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message.model_dump(exclude_none=True))
        for call in message.tool_calls:
            messages.append({"role": "tool", "tool_call_id": call.id, "content": f"{call.function.name}: no match"})
    raise RuntimeError(f"No answer after {step + 1} steps.")


if __name__ == "__main__":
    print(main())
