# why: An enum in a tool schema is made by de-duplicating values through a set.
# source: https://github.com/frenck/probatio/pull/87
from google import genai
from google.genai import types

POLICY = (
    "Quote the catalogue entry for each title that you name. A loan may be renewed twice and no more than that. " * 400
)
SHELVES = [("A1", "maps"), ("A2", "maps"), ("B1", "poetry"), ("B2", "history"), ("C1", "science"), ("C2", "law")]


def main():
    client = genai.Client()
    subjects = list({subject for _, subject in SHELVES})  # expect: unordered-content
    browse = types.FunctionDeclaration(
        name="browse_subject",
        description="List the titles on a subject.",
        parameters_json_schema={
            "type": "object",
            "properties": {"subject": {"type": "string", "enum": subjects}},
            "required": ["subject"],
        },
    )
    config = types.GenerateContentConfig(system_instruction=POLICY, tools=[types.Tool(function_declarations=[browse])])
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
