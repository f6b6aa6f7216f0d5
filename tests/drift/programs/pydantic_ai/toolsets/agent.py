import alerts  # noqa: F401 (it registers its tools)
from core import agent, tides
from pydantic_ai import FunctionToolset

agent.run_sync("Will it rain?", toolsets=[FunctionToolset([tides])])
