# why: The time has a system block of its own, after the last breakpoint.
# source: https://github.com/agno-agi/agno/issues/9094
import anthropic
from prompt import PromptBuilder

POLICY = (
    "Give fares with taxes included and name the carrier. Never change a booking until the traveller has agreed. " * 400
)
SCHEMA = {"type": "object", "properties": {"booking": {"type": "string"}}, "required": ["booking"]}
TOOLS = [
    {"name": "change_seat", "description": "Pick another seat.", "input_schema": SCHEMA},
    {"name": "fare_rules", "description": "Show the rules of a fare.", "input_schema": SCHEMA},
    {"name": "get_booking", "description": "Fetch a booking.", "input_schema": SCHEMA},
]


class TravelAgent:
    def __init__(self):
        self.client = anthropic.Anthropic()
        self.prompt = PromptBuilder(POLICY, add_time=True)

    def request(self, messages):
        return {
            "model": "claude-sonnet-4-6",
            "max_tokens": 1024,
            "system": self.prompt.blocks(),
            "tools": TOOLS,
            "messages": messages,
        }

    def run(self, question):
        messages = [{"role": "user", "content": question}]
        for _ in range(10):
            reply = self.client.messages.create(**self.request(messages))  # expect-note: cache-not-enabled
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
    print(TravelAgent().run("Can I move my flight to Friday?"))
