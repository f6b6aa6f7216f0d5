"""Finds what breaks prompt caching in Python LLM agents, and projects their bill."""
