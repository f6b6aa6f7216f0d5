from langchain.chat_models import init_chat_model
from pydantic import BaseModel, Field


class Verdict(BaseModel):
    """Whether the answer is right."""

    right: bool = Field(description="True if nothing is wrong")


init_chat_model("anthropic:claude-sonnet-4-6").with_structured_output(Verdict).invoke("Is 2 + 2 = 4?")
