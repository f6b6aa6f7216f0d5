import alerts
from core import agent, tides
from pydantic_ai import FunctionToolset

agent.run_sync("Will it rain?", toolsets=[FunctionToolset([tides])])
