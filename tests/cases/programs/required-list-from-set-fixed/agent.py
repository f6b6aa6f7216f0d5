# why: The set only answers membership tests, and the required list follows the declared field order.
# source: https://github.com/PrefectHQ/fastmcp/issues/4565
from anthropic import Anthropic
from toolkit import Tool

POLICY = (
    "Give fares with taxes included and name the carrier. Never change a booking until the traveller has agreed. " * 400
)
REBOOK = Tool(
    name="rebook_flight",
    description="Move a booking to another flight.",
    fields=["booking", "origin", "destination", "day", "cabin", "api_token", "note"],
    optional=["note"],
)


def main():
    client = Anthropic()
    tools = [REBOOK.without("api_token").definition()]
    marker = {"type": "ephemeral"}
    system = [{"type": "text", "text": POLICY, "cache_control": marker}]
    messages = [{"role": "user", "content": "Can I move my flight to Friday?"}]
    for _ in range(10):
        reply = client.messages.create(
            model="claude-sonnet-4-6",
            max_tokens=1024,
            system=system,
            tools=tools,
            messages=messages,
            cache_control=marker,
        )
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return reply.content[0].text
        messages.append({"role": "assistant", "content": reply.content})
        results = [{"type": "tool_result", "tool_use_id": call.id, "content": "no match"} for call in calls]
        messages.append({"role": "user", "content": results})


if __name__ == "__main__":
    print(main())
