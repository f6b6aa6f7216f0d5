# why: Tool definitions are loaded in the order of a directory listing, which differs between hosts and image builds.
# unverified: a directory lists in the same order on every run on one filesystem
import loader
from openai import OpenAI

POLICY = (
    "Quote the catalogue entry for each title that you name. A loan may be renewed twice and no more than that. " * 400
)


def main():
    client = OpenAI()
    tools = loader.load_tools()
    items = [{"role": "user", "content": "Is the atlas on the shelf?"}]
    for _ in range(10):
        reply = client.responses.create(model="gpt-5.4", instructions=POLICY, tools=tools, input=items)
        calls = [item for item in reply.output if item.type == "function_call"]
        if not calls:
            return reply.output_text
        items += reply.output
        for call in calls:
            items.append({"type": "function_call_output", "call_id": call.call_id, "output": f"{call.name}: no match"})


if __name__ == "__main__":
    print(main())
