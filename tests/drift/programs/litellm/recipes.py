"""Meal planner: tools in OpenAI's shape, sent to Claude through LiteLLM."""

from typing import Literal

from litellm import completion
from pydantic import BaseModel, Field


class RecipeSearch(BaseModel):
    ingredients: list[str] = Field(description="What is already in the kitchen")
    diet: Literal["vegan", "vegetarian", "halal"] | None = None
    max_minutes: int = 45


TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "search_recipes",
            "description": "Find recipes that use the given ingredients.",
            "parameters": RecipeSearch.model_json_schema(),
        },
    },
    {
        "type": "function",
        "function": {
            "name": "add_to_list",
            "description": "Put an item on the shopping list.",
            "parameters": {
                "type": "object",
                "properties": {"item": {"type": "string"}, "grams": {"type": "integer"}},
                "required": ["item"],
            },
        },
    },
    {
        "type": "function",
        "function": {
            "name": "show_list",
            "description": "Read the shopping list back.",
            "parameters": {"type": "object", "properties": {}},
        },
    },
]


def plan(request: str) -> str:
    messages = [{"role": "system", "content": "You plan weekday dinners."}, {"role": "user", "content": request}]
    for _ in range(5):
        message = completion(model="anthropic/claude-sonnet-4-6", messages=messages, tools=TOOLS).choices[0].message
        if not message.tool_calls:
            break
        messages.append(message)
        messages.extend({"role": "tool", "tool_call_id": call.id, "content": "ok"} for call in message.tool_calls)
    return message.content


if __name__ == "__main__":
    print(plan("I have leeks and rice."))

# LiteLLM drops the root title of a schema for Anthropic, which toolcost still counts.
# approximate: search_recipes
