import uuid

from openai import OpenAI

RULES = "Quote the line that you comment on. " * 600


def review(patch):
    labels = ", ".join({"bug", "style", "docs"})
    return OpenAI().responses.create(
        model="our-deployment", instructions=labels + RULES, input=patch, prompt_cache_key=uuid.uuid4().hex
    )
