# why: The examples are sampled with a fixed seed, so every process picks the same ones.
import random

from google import genai
from google.genai import types

POLICY = (
    "Quote the catalogue entry for each title that you name. A loan may be renewed twice and no more than that. " * 400
)
SCHEMA = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}
DECLARATIONS = [
    types.FunctionDeclaration(
        name="check_shelf", description="Say whether a title is in.", parameters_json_schema=SCHEMA
    ),
    types.FunctionDeclaration(
        name="find_reviews", description="Find reviews of a title.", parameters_json_schema=SCHEMA
    ),
    types.FunctionDeclaration(name="place_hold", description="Reserve a title.", parameters_json_schema=SCHEMA),
]
EXAMPLES = [f"Shelf {number} is in aisle {number // 4}." for number in range(40)]


def main():
    client = genai.Client()
    chosen = random.Random(7).sample(EXAMPLES, 5)
    config = types.GenerateContentConfig(
        system_instruction="\n".join(["Answer in this style:", *chosen, POLICY]),
        tools=[types.Tool(function_declarations=DECLARATIONS)],
    )
    contents = [types.Content(role="user", parts=[types.Part(text="Is the atlas on the shelf?")])]
    for _ in range(10):
        reply = client.models.generate_content(model="gemini-2.5-flash", contents=contents, config=config)
        if not reply.function_calls:
            return reply.text
        contents.append(reply.candidates[0].content)
        parts = [
            types.Part.from_function_response(name=call.name, response={"result": "no match"})
            for call in reply.function_calls
        ]
        contents.append(types.Content(role="user", parts=parts))


if __name__ == "__main__":
    print(main())
