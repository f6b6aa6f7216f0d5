# why: The key depends only on the model, and the uuid goes into request metadata, which is no part of the prompt.
# source: https://github.com/vectorize-io/hindsight/pull/2390
from provider import Provider

POLICY = (
    "Read a file before you edit it, and keep each change small. Run the tests before you say that work is done. " * 400
)
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
TOOLS = [
    {"type": "function", "name": "blame_file", "description": "Show who changed each line.", "parameters": SCHEMA},
    {"type": "function", "name": "format_file", "description": "Format a file.", "parameters": SCHEMA},
    {"type": "function", "name": "lint_file", "description": "Lint a file.", "parameters": SCHEMA},
]


def main():
    provider = Provider("gpt-5.4")
    items = [{"role": "user", "content": "Fix the failing import."}]
    for _ in range(10):
        reply = provider.complete(POLICY, TOOLS, items)
        calls = [item for item in reply.output if item.type == "function_call"]
        if not calls:
            return reply.output_text
        items += reply.output
        for call in calls:
            items.append({"type": "function_call_output", "call_id": call.call_id, "output": f"{call.name}: no match"})


if __name__ == "__main__":
    print(main())
