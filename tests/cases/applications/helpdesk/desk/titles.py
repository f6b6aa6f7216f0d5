from desk.llm import Message, Provider

TITLE_RULES = "Write a title of at most six words for this support ticket."


def title_for(provider: Provider, ticket):
    return provider.chat([Message("system", TITLE_RULES), Message("user", ticket)], []).text
