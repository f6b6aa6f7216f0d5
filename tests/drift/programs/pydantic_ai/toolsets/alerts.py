from core import agent


@agent.tool_plain(name="raise_alert", description="Warn everyone in a region.")
def alert(region: str, levels: list[int]) -> str:
    return "sent"
