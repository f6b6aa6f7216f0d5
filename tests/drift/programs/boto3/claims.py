"""Insurance claims intake on the Bedrock Converse API."""

import boto3

MODEL_ID = "global.anthropic.claude-sonnet-4-6"
POLICY = {"type": "string", "description": "Policy number, two letters and eight digits"}

SPECS = {
    "get_policy": ("Cover, excess and dates of a policy.", {"policy": POLICY}),
    "open_claim": (
        "Open a claim and return its number.",
        {
            "policy": POLICY,
            "kind": {"type": "string", "enum": ["theft", "water", "fire"]},
            "estimate": {"type": "number", "description": "Loss in euros"},
        },
    ),
    "claim_status": ("Where a claim stands.", {"claim": {"type": "string"}}),
}

TOOL_CONFIG = {
    "tools": [
        {
            "toolSpec": {
                "name": name,
                "description": description,
                "inputSchema": {"json": {"type": "object", "properties": fields, "required": list(fields)}},
            }
        }
        for name, (description, fields) in SPECS.items()
    ]
    + [{"cachePoint": {"type": "default"}}]
}


def handle(text: str) -> str:
    bedrock = boto3.client("bedrock-runtime")
    messages = [{"role": "user", "content": [{"text": text}]}]
    while True:
        response = bedrock.converse(
            modelId=MODEL_ID,
            system=[{"text": "You take home insurance claims."}],
            messages=messages,
            toolConfig=TOOL_CONFIG,
        )
        message = response["output"]["message"]
        if response["stopReason"] != "tool_use":
            return message["content"][0]["text"]
        uses = [block["toolUse"] for block in message["content"] if "toolUse" in block]
        results = [{"toolResult": {"toolUseId": use["toolUseId"], "content": [{"text": "ok"}]}} for use in uses]
        messages += [message, {"role": "user", "content": results}]


if __name__ == "__main__":
    print(handle("My kitchen flooded."))
