# why: Names still pass through a set, but the finished schemas are sorted in place before they are returned.
# source: https://github.com/NousResearch/hermes-agent/pull/28871
from openai import OpenAI
from registry import Registry

POLICY = "Read the logs before you restart a service. Write down each change that you make to a production host. " * 400


class Assistant:
    def __init__(self, toolsets):
        self.client = OpenAI()
        self.tools = Registry().definitions(toolsets)

    def answer(self, question):
        messages = [{"role": "system", "content": POLICY}, {"role": "user", "content": question}]
        for _ in range(10):
            reply = self.client.chat.completions.create(model="gpt-4.1", messages=messages, tools=self.tools)
            message = reply.choices[0].message
            if not message.tool_calls:
                return message.content
            messages.append(message.model_dump(exclude_none=True))
            for call in message.tool_calls:
                messages.append({"role": "tool", "tool_call_id": call.id, "content": f"{call.function.name}: no match"})


if __name__ == "__main__":
    print(Assistant(["observe", "operate"]).answer("Why is checkout slow?"))
