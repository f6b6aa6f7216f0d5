# why: Each of five tools gets its own cache_control, which with the system block is over the limit of four.
# source: https://github.com/agentjido/req_llm/issues/503
import anthropic

POLICY = (
    "Quote the catalogue entry for each title that you name. A loan may be renewed twice and no more than that. " * 400
)
SCHEMA = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}
TOOLS = [
    {"name": "check_shelf", "description": "Say whether a title is in.", "input_schema": SCHEMA},
    {"name": "find_reviews", "description": "Find reviews of a title.", "input_schema": SCHEMA},
    {"name": "place_hold", "description": "Reserve a title.", "input_schema": SCHEMA},
    {"name": "renew_loan", "description": "Extend a loan.", "input_schema": SCHEMA},
    {"name": "suggest_similar", "description": "Suggest related titles.", "input_schema": SCHEMA},
]


def with_caching(tools):
    return [{**tool, "cache_control": {"type": "ephemeral"}} for tool in tools]  # expect: bad-breakpoint


def main():
    client = anthropic.Anthropic()
    messages = [{"role": "user", "content": "Is the atlas on the shelf?"}]
    for _ in range(10):
        reply = client.messages.create(  # expect-note: cache-not-enabled
            model="claude-sonnet-4-6",
            max_tokens=1024,
            system=[{"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral"}}],
            tools=with_caching(TOOLS),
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
