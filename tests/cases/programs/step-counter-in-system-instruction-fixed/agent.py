# why: The instruction names only the constant limit, and the step count travels in each new tool result.
# source: https://github.com/gobii-ai/gobii-platform/pull/67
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
MAX_STEPS = 8


def main():
    client = genai.Client()
    contents = [types.Content(role="user", parts=[types.Part(text="Is the atlas on the shelf?")])]
    for step in range(MAX_STEPS):
        config = types.GenerateContentConfig(
            system_instruction=f"You have {MAX_STEPS} steps.\n" + POLICY,
            tools=[types.Tool(function_declarations=DECLARATIONS)],
        )
        reply = client.models.generate_content(model="gemini-2.5-pro", contents=contents, config=config)
        if not reply.function_calls:
            return reply.text
        contents.append(reply.candidates[0].content)
        parts = [
            types.Part.from_function_response(name=call.name, response={"steps_used": step + 1})
            for call in reply.function_calls
        ]
        contents.append(types.Content(role="user", parts=parts))


if __name__ == "__main__":
    print(main())
