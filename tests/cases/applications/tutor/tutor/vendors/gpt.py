import openai


class Gpt:
    def answer(self, prompt):
        functions = [{"name": x.name, "description": x.purpose, "parameters": x.schema()} for x in prompt.skills]
        reply = openai.OpenAI().chat.completions.create(
            model="gpt-4.1",
            messages=[{"role": "system", "content": prompt.rules}, *prompt.turns],
            tools=[{"type": "function", "function": function} for function in functions],
        )
        said = reply.choices[0].message
        return said.content, [call.function.name for call in said.tool_calls or []]
