from datetime import datetime
from pathlib import Path

POLICY = (Path(__file__).parent / "policy.md").read_text(encoding="utf-8")


def system_blocks() -> list[dict]:
    now = datetime.now().isoformat()
    text = f"You answer customers of a bicycle shop. It is {now}.\n\n{POLICY}"
    return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
