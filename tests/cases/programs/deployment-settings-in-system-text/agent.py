# why: Environment and config values at the top of the system text are the same for every request of a deployment.
import boto3
from settings import settings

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
    client = boto3.client("bedrock-runtime")
    header = f"You work for {settings.store_name} in {settings.region}. The refund limit is {settings.refund_limit}.\n"
    messages = [{"role": "user", "content": [{"text": "Where is order 1042?"}]}]
    for _ in range(10):
        reply = client.converse(  # expect-note: cache-not-enabled
            modelId=settings.model,
            system=[{"text": header + POLICY}, {"cachePoint": {"type": "default"}}],
            toolConfig={"tools": TOOLS},
            messages=messages,
        )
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
