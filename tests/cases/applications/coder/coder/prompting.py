from pathlib import Path

FOLDER = Path(__file__).parent / "prompts"


def load_prompt(role):
    return (FOLDER / f"{role}.md").read_text() * 400
