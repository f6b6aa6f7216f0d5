# why: The last step of the loop is sent without tools to force an answer, so the longest request misses the cache.
# source: https://github.com/NousResearch/hermes-agent/pull/110480
from openai import OpenAI

POLICY = "Read the logs before you restart a service. Write down each change that you make to a production host. " * 400
SCHEMA = {"type": "object", "properties": {"service": {"type": "string"}}, "required": ["service"]}
TOOLS = [
    {"type": "function", "function": {"name": "check_health", "description": "Probe a service.", "parameters": SCHEMA}},
    {
        "type": "function",
        "function": {"name": "list_deploys", "description": "List recent deploys.", "parameters": SCHEMA},
    },
    {
        "type": "function",
        "function": {"name": "read_logs", "description": "Read the latest log lines.", "parameters": SCHEMA},
    },
]
MAX_STEPS = 3


def main():
    client = OpenAI()
    messages = [{"role": "system", "content": POLICY}, {"role": "user", "content": "Why is checkout slow?"}]
    for step in range(MAX_STEPS):
        options = {"tools": TOOLS} if step < MAX_STEPS - 1 else {}  # expect: tools-change-mid-run
        reply = client.chat.completions.create(model="gpt-4.1", messages=messages, **options)
        message = reply.choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message.model_dump(exclude_none=True))
        for call in message.tool_calls:
            messages.append({"role": "tool", "tool_call_id": call.id, "content": f"{call.function.name}: no match"})


if __name__ == "__main__":
    print(main())
