"""Walks statements, expressions, calls, classes and modules. They call one another, so this is the one import cycle."""
