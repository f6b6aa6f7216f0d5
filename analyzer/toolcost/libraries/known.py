"""The libraries that are understood."""

from toolcost.libraries import (
    anthropic_sdk,
    boto3_sdk,
    genai_sdk,
    google_adk,
    langchain,
    litellm_sdk,
    mcp,
    openai_agents,
    openai_sdk,
    pydantic_ai,
    reflection,
    sdk_tools,
    strands,
)

LIBRARIES = (
    anthropic_sdk.LIBRARY,
    boto3_sdk.LIBRARY,
    genai_sdk.LIBRARY,
    google_adk.LIBRARY,
    langchain.LIBRARY,
    litellm_sdk.LIBRARY,
    mcp.LIBRARY,
    openai_agents.LIBRARY,
    openai_sdk.LIBRARY,
    pydantic_ai.LIBRARY,
    reflection.LIBRARY,
    sdk_tools.LIBRARY,
    strands.LIBRARY,
)
