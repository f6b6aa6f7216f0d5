"""Finds, parses and lowers a project's files."""
