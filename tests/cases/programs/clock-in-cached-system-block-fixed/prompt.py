from datetime import UTC, datetime


class PromptBuilder:
    def __init__(self, instructions, add_time=False):
        self.instructions = instructions
        self.add_time = add_time

    def notes(self):
        notes = ["Answer in Markdown."]
        if self.add_time:
            notes.append(f"The time is {datetime.now(UTC)}.")
        return "\n".join(notes)

    def blocks(self):
        return [
            {"type": "text", "text": self.instructions, "cache_control": {"type": "ephemeral"}},
            {"type": "text", "text": self.notes()},
        ]
