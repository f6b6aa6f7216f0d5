"""Keeps users' text (paths, names, prompts, source lines) as text, wherever a report is shown."""

import re

# Control characters, line separators, direction overrides and lone surrogates.
INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# A CI runner obeys `##[name]` anywhere in a line of its log, and `::name` wherever wrapping starts a line.
RUNNER_COMMAND = re.compile(r"(?<=##)(?=\[)|(?<=##vso)(?=\[)|(?<=(?<!\S):)(?=:)")
JSON_SPECIAL = re.compile(rf"(?!\n){INVISIBLE.pattern}|(?<=##)\[|(?<=##vso)\[")
# Markup, and what GitHub would turn into a formula, a mention, a reference or a link.
MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]|~#!$]|^[-+=]|(?<=^\d)[.)]|:(?=//)|(?<=www)\.")
HTML_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;"})


def visible(text: str) -> str:
    """One line, with control characters spelled as in Python."""
    return INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], text)


def terminal(text: str) -> str:
    """One line that neither a terminal nor a CI log takes for a command."""
    return RUNNER_COMMAND.sub(r"\\", visible(text))


def json_text(text: str) -> str:
    """The same JSON, with what a terminal or a CI log would obey written as escapes."""
    return JSON_SPECIAL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def markdown(text: str) -> str:
    """Inline Markdown that reads as this text, in a table's cell too."""
    return MARKDOWN_SPECIAL.sub(r"\\\g<0>", terminal(text)).translate(HTML_ENTITIES)
