from desk.llm.base import Provider


def make_provider(vendor) -> Provider:
    if vendor == "anthropic":
        from desk.llm.claude import ClaudeProvider

        return ClaudeProvider("claude-sonnet-4-6")
    from desk.llm.gpt import GptProvider

    return GptProvider("gpt-4.1")
