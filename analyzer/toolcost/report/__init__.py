"""Renders results, a file a format."""
