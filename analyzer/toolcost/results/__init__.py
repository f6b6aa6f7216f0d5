"""The pydantic models behind the JSON output."""
