"""The pydantic models behind the JSON output, and the wording of figures that sentences share."""
