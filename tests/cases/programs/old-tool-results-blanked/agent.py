# why: Before each step every tool result but the newest is replaced with a stub, which edits history that was already cached.
# source: https://github.com/langchain-ai/langchain/issues/37815
import anthropic
from context import shrink

POLICY = (
    "Read a file before you edit it, and keep each change small. Run the tests before you say that work is done. " * 400
)
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
TOOLS = [
    {"name": "blame_file", "description": "Show who changed each line.", "input_schema": SCHEMA},
    {"name": "format_file", "description": "Format a file.", "input_schema": SCHEMA},
    {"name": "lint_file", "description": "Lint a file.", "input_schema": SCHEMA},
]


def main():
    client = anthropic.Anthropic()
    messages = [{"role": "user", "content": "Fix the failing import."}]
    for _ in range(10):
        shrink(messages)
        reply = client.messages.create(
            model="claude-sonnet-4-6",
            max_tokens=1024,
            system=[{"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral"}}],
            tools=TOOLS,
            messages=messages,
            cache_control={"type": "ephemeral"},
        )
        messages.append({"role": "assistant", "content": reply.content})
        if reply.stop_reason != "tool_use":
            return reply.content[0].text
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": "a line of output\n" * 500}
            for call in reply.content
            if call.type == "tool_use"
        ]
        messages.append({"role": "user", "content": results})


if __name__ == "__main__":
    print(main())
