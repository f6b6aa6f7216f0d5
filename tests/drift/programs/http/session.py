import asyncio
import json
import os

import aiohttp

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS = [{"name": "weather", "description": "Get the weather.", "input_schema": SCHEMA}]


async def main():
    body = {"model": "claude-sonnet-4-6", "tools": TOOLS, "messages": [{"role": "user", "content": "Hi"}]}
    async with aiohttp.ClientSession(os.environ.get("ANTHROPIC_BASE_URL", "https://api.anthropic.com")) as session:
        await session.post("/v1/messages", data=json.dumps(body))


asyncio.run(main())
