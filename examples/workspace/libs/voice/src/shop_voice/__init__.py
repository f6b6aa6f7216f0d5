"""What every agent of the shop is told."""

from pathlib import Path

POLICY = (Path(__file__).parent / "policy.md").read_text()


def system_text(role):
    return f"{POLICY}\n{role}"
