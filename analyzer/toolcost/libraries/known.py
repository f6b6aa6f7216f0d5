"""The libraries that are understood."""

from toolcost.libraries import (
    agent_framework,
    agno,
    anthropic_sdk,
    boto3_sdk,
    crewai,
    genai_sdk,
    google_adk,
    langchain,
    litellm_sdk,
    llama_index,
    mcp,
    openai_agents,
    openai_sdk,
    pydantic_ai,
    reflection,
    sdk_tools,
    smolagents,
    strands,
)
from toolcost.libraries.library import Library

_SDKS = (anthropic_sdk, boto3_sdk, genai_sdk, litellm_sdk, openai_sdk, reflection)
_MODULES = (
    agent_framework,
    agno,
    anthropic_sdk,
    boto3_sdk,
    crewai,
    genai_sdk,
    google_adk,
    langchain,
    litellm_sdk,
    llama_index,
    mcp,
    openai_agents,
    openai_sdk,
    pydantic_ai,
    reflection,
    sdk_tools,
    smolagents,
    strands,
)

LIBRARIES: tuple[Library, ...] = tuple(module.LIBRARY for module in _MODULES)
# These keep what they are given, to build requests from it later.
FRAMEWORKS: tuple[Library, ...] = tuple(module.LIBRARY for module in _MODULES if module not in _SDKS)
