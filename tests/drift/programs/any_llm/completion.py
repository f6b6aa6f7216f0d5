from any_llm import AnyLLM

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
tools = [{"type": "function", "function": {"name": "weather", "description": "Get the weather.", "parameters": SCHEMA}}]
AnyLLM.create("anthropic").completion(
    "claude-sonnet-4-6", [{"role": "user", "content": "Hi"}], tools=tools, max_tokens=99
)
