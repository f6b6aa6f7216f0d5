"""Tool definitions from functions and classes, as each library writes them.

Annotations are rebuilt as real types (`rebuilding`), pydantic writes their JSON Schema, and a library's `Style` says
how it differs from that (`shaping`). What is unknown or varies crosses pydantic as a placeholder (`placeholders`).
"""

from toolcost.libraries.schemas.definitions import class_definition, function_definition, reshaped, type_schema
from toolcost.libraries.schemas.style import Draft, Style

__all__ = ["Draft", "Style", "class_definition", "function_definition", "reshaped", "type_schema"]
