# why: The sandbox still has a uuid, but only its constant timeout reaches the description.
# source: https://github.com/anthropics/claude-agent-sdk-typescript/issues/192
import anthropic
from sandbox import Sandbox, shell_tool

POLICY = (
    "Read a file before you edit it, and keep each change small. Run the tests before you say that work is done. " * 400
)


def run(task, sandbox):
    client = anthropic.Anthropic()
    tools = [shell_tool(sandbox)]
    messages = [{"role": "user", "content": task}]
    for _ in range(10):
        reply = client.messages.create(
            model="claude-opus-4-6",
            max_tokens=1024,
            system=[{"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral"}}],
            tools=tools,
            messages=messages,
            cache_control={"type": "ephemeral"},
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
    print(run("Fix the failing import.", Sandbox()))
