# why: Old breakpoints are removed as a new one is set on the latest message, which edits no content and stays under the limit.
import anthropic

POLICY = (
    "Read a file before you edit it, and keep each change small. Run the tests before you say that work is done. " * 400
)
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
TOOLS = [
    {"name": "blame_file", "description": "Show who changed each line.", "input_schema": SCHEMA},
    {"name": "format_file", "description": "Format a file.", "input_schema": SCHEMA},
    {"name": "lint_file", "description": "Lint a file.", "input_schema": SCHEMA},
]


def move_breakpoint(messages):
    turns = [message for message in messages if message["role"] == "user"]
    for message in turns[:-1]:
        for block in message["content"]:
            block.pop("cache_control", None)
    turns[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}


def main():
    client = anthropic.Anthropic()
    messages = [{"role": "user", "content": [{"type": "text", "text": "Fix the failing import."}]}]
    for _ in range(10):
        move_breakpoint(messages)
        reply = client.messages.create(
            model="claude-sonnet-4-6",
            max_tokens=1024,
            system=[{"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral"}}],
            tools=TOOLS,
            messages=messages,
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
