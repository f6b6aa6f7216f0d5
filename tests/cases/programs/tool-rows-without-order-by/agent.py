# why: The tools come from a query with no ORDER BY, so the database is free to return them in any order.
# source: https://github.com/whoz-oss/coday/pull/1323
# unverified: a fresh SQLite table happens to scan in insertion order
import boto3
from store import ToolStore

POLICY = (
    "Give fares with taxes included and name the carrier. Never change a booking until the traveller has agreed. " * 400
)
SCHEMA = {"type": "object", "properties": {"booking": {"type": "string"}}, "required": ["booking"]}


def tool_config(store):
    specs = [
        {"toolSpec": {"name": name, "description": description, "inputSchema": {"json": SCHEMA}}}
        for name, description in store.enabled()
    ]
    return {"tools": specs}


def main():
    client = boto3.client("bedrock-runtime")
    config = tool_config(ToolStore())
    messages = [{"role": "user", "content": [{"text": "Can I move my flight to Friday?"}]}]
    for _ in range(10):
        reply = client.converse(  # expect-note: cache-not-enabled
            modelId="us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            system=[{"text": POLICY}, {"cachePoint": {"type": "default"}}],
            toolConfig=config,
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
