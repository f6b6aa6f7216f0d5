"""What each provider does with a request: formats, layout, tokens and cache rules."""
