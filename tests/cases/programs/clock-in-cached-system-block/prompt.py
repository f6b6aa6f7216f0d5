from datetime import UTC, datetime


class PromptBuilder:
    def __init__(self, instructions, add_time=False):
        self.instructions = instructions
        self.add_time = add_time

    def notes(self):
        notes = ["Answer in Markdown."]
        if self.add_time:
            notes.append(f"The time is {datetime.now(UTC)}.")  # expect: volatile-prefix
        return "\n".join(notes)

    def blocks(self):
        text = self.instructions + "\n" + self.notes()
        return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
