# why: The adapter appends a cachePoint after the system text.
# source: https://github.com/NousResearch/hermes-agent/issues/11970
from adapter import BedrockAdapter

POLICY = (
    "Check the order before you promise anything. Refunds above the limit need the approval of a supervisor. " * 400
)
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
TOOLS = [
    {"toolSpec": {"name": "find_order", "description": "Look up an order.", "inputSchema": {"json": SCHEMA}}},
    {"toolSpec": {"name": "issue_refund", "description": "Refund an order.", "inputSchema": {"json": SCHEMA}}},
    {"toolSpec": {"name": "list_items", "description": "List the items of an order.", "inputSchema": {"json": SCHEMA}}},
]


def main():
    model = BedrockAdapter("us.anthropic.claude-sonnet-4-5-20250929-v1:0")
    messages = [{"role": "user", "content": [{"text": "Where is order 1042?"}]}]
    for _ in range(10):
        reply = model.send(POLICY, TOOLS, messages)
        message = reply["output"]["message"]
        if reply["stopReason"] != "tool_use":
            return message["content"][0]["text"]
        calls = [block["toolUse"] for block in message["content"] if "toolUse" in block]
        results = [
            {"toolResult": {"toolUseId": call["toolUseId"], "content": [{"text": "no match"}]}} for call in calls
        ]
        messages += [message, {"role": "user", "content": results}]


if __name__ == "__main__":
    print(main())
