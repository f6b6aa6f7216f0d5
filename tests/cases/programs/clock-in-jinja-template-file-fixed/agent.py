# why: The format keeps only the date, so the instructions stay the same for a whole day.
# source: https://github.com/home-assistant/core/issues/134847
from openai import OpenAI
from prompts import render_instructions

SCHEMA = {"type": "object", "properties": {"service": {"type": "string"}}, "required": ["service"]}
TOOLS = [
    {"type": "function", "name": "check_health", "description": "Probe a service.", "parameters": SCHEMA},
    {"type": "function", "name": "list_deploys", "description": "List recent deploys.", "parameters": SCHEMA},
    {"type": "function", "name": "read_logs", "description": "Read the latest log lines.", "parameters": SCHEMA},
]


def main():
    client = OpenAI()
    instructions = render_instructions(team="payments")
    items = [{"role": "user", "content": "Why is checkout slow?"}]
    for _ in range(10):
        reply = client.responses.create(model="gpt-5.4", instructions=instructions, tools=TOOLS, input=items)
        calls = [item for item in reply.output if item.type == "function_call"]
        if not calls:
            return reply.output_text
        items += reply.output
        for call in calls:
            items.append({"type": "function_call_output", "call_id": call.call_id, "output": f"{call.name}: no match"})


if __name__ == "__main__":
    print(main())
