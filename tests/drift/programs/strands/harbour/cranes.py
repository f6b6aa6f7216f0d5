from strands import tool


@tool
def unload(ship: str) -> str:
    """Unload a ship."""
    return "ok"


@tool
def load(ship: str) -> str:
    return "ok"
