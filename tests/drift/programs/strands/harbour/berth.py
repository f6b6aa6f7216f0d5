TOOL_SPEC = {
    "name": "berth",
    "description": "Assign a berth.",
    "inputSchema": {"json": {"type": "object", "properties": {"ship": {"type": "string"}}, "required": ["ship"]}},
}


def berth(tool, **kwargs):
    return {"toolUseId": tool["toolUseId"], "status": "success", "content": [{"text": "B4"}]}
