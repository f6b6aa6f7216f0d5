# why: Discovery is still concurrent, but gather returns the answers in the order in which the servers are configured.
# source: https://github.com/macanderson/stella/pull/1875
import asyncio

from anthropic import AsyncAnthropic
from servers import SERVERS

POLICY = (
    "Read a file before you edit it, and keep each change small. Run the tests before you say that work is done. " * 400
)


async def discover(servers):
    tools = []
    for offered in await asyncio.gather(*(server.list_tools() for server in servers)):
        tools.extend(offered)
    return tools


async def main():
    client = AsyncAnthropic()
    tools = await discover(SERVERS)
    messages = [{"role": "user", "content": "Fix the failing import."}]
    for _ in range(10):
        reply = await client.messages.create(
            model="claude-sonnet-4-6",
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
    print(asyncio.run(main()))
