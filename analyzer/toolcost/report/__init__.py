"""Turns results into text, a file for each format."""
