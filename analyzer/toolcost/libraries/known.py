"""The libraries that are understood."""

from toolcost.libraries import (
    anthropic_sdk,
    boto3_sdk,
    genai_sdk,
    google_adk,
    langchain,
    litellm_sdk,
    openai_agents,
    openai_sdk,
    pydantic_ai,
    strands,
)

LIBRARIES = (
    anthropic_sdk.LIBRARY,
    boto3_sdk.LIBRARY,
    genai_sdk.LIBRARY,
    google_adk.LIBRARY,
    langchain.LIBRARY,
    litellm_sdk.LIBRARY,
    openai_agents.LIBRARY,
    openai_sdk.LIBRARY,
    pydantic_ai.LIBRARY,
    strands.LIBRARY,
)
