"""Chooses what to walk: from the calls that reach a library, up to the code that gives them a prompt and tools."""
