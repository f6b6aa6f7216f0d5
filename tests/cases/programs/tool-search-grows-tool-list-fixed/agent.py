# why: The search tool returns the schema that it found as its result and the tool list stays as it began.
# source: https://github.com/srtab/daiv/pull/1465
import anthropic
from toolbox import Toolbox

POLICY = (
    "Read a file before you edit it, and keep each change small. Run the tests before you say that work is done. " * 400
)


def main():
    client = anthropic.Anthropic()
    toolbox = Toolbox()
    messages = [{"role": "user", "content": "Fix the failing import."}]
    for _ in range(10):
        reply = client.messages.create(
            model="claude-sonnet-4-6",
            max_tokens=1024,
            system=[{"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral"}}],
            tools=toolbox.active,
            messages=messages,
            cache_control={"type": "ephemeral"},
        )
        messages.append({"role": "assistant", "content": reply.content})
        if reply.stop_reason != "tool_use":
            return reply.content[0].text
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": toolbox.call(call.name, call.input)}
            for call in reply.content
            if call.type == "tool_use"
        ]
        messages.append({"role": "user", "content": results})


if __name__ == "__main__":
    print(main())
