import boto3

POINT = {"cachePoint": {"type": "default"}}


class Bedrock:
    def __init__(self):
        self.runtime = boto3.client("bedrock-runtime")

    def answer(self, prompt):
        request = {
            "modelId": "us.anthropic.claude-sonnet-4-6",
            "system": [{"text": prompt.rules}],
            "messages": [{"role": turn["role"], "content": [{"text": turn["content"]}]} for turn in prompt.turns],
        }
        if prompt.skills:
            specs = [
                {"name": x.name, "description": x.purpose, "inputSchema": {"json": x.schema()}} for x in prompt.skills
            ]
            request["toolConfig"] = {"tools": [{"toolSpec": spec} for spec in specs]}
            request["system"].append(POINT)
            request["messages"][-1]["content"].append(POINT)
        blocks = self.runtime.converse(**request)["output"]["message"]["content"]
        return blocks[0]["text"], [block["toolUse"]["name"] for block in blocks if "toolUse" in block]
