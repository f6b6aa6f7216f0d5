def broken(:
    import anthropic; anthropic.Anthropic().messages.create()
