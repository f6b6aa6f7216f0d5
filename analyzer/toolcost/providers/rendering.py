"""A tool's definition as the text that a provider bills."""

import json
from typing import Any

from toolcost.model.request import Tool


def as_json(tool: Tool) -> str:
    return _dumps({"name": tool.name, "description": tool.description, "input_schema": tool.parameters})


def as_compact_json(tool: Tool) -> str:
    definition = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return json.dumps(definition, ensure_ascii=False, separators=(",", ":"), default=str)


def as_typescript(tool: Tool) -> str:
    """OpenAI's rendering, which is public for gpt-oss (github.com/openai/harmony) and fits the hosted models."""
    argument = f"_: {_type(tool.parameters)}" if tool.parameters.get("properties") else ""
    return f"{_comment(tool.description)}type {tool.name} = ({argument}) => any;\n\n"


def _dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _comment(text: Any) -> str:
    return "".join(f"// {line}\n" for line in str(text or "").splitlines() if line.strip())


def _type(schema: Any) -> str:
    match schema:
        case {"enum": list(values)}:
            return " | ".join(map(_dumps, values))
        case {"anyOf": list(options)} | {"oneOf": list(options)}:
            return " | ".join(map(_type, options))
        case {"properties": dict(properties)}:
            required = schema.get("required")
            members = (
                _member(name, member, isinstance(required, list) and name in required)
                for name, member in properties.items()
            )
            return "{\n" + "".join(members) + "}"
        case {"type": "array", "items": items}:
            return f"{_type(items)}[]"
        case {"type": list(names)}:
            return " | ".join(map(str, names))
        case {"type": str(name)}:
            return "number" if name == "integer" else name
    return "any"


def _member(name: str, schema: Any, required: bool) -> str:
    notes = schema if isinstance(schema, dict) else {}
    default = f" // default: {notes['default']}" if "default" in notes else ""
    return f"{_comment(notes.get('title'))}{_comment(notes.get('description'))}{name}{'' if required else '?'}: {_type(schema)},{default}\n"
