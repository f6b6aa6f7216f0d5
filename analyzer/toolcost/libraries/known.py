"""The libraries that are understood."""

from toolcost.libraries import (
    anthropic_sdk,
    boto3_sdk,
    genai_sdk,
    litellm_sdk,
    openai_agents,
    openai_sdk,
)

LIBRARIES = (
    anthropic_sdk.LIBRARY,
    boto3_sdk.LIBRARY,
    genai_sdk.LIBRARY,
    litellm_sdk.LIBRARY,
    openai_agents.LIBRARY,
    openai_sdk.LIBRARY,
)
