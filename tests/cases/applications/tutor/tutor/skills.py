from dataclasses import dataclass


@dataclass
class Skill:
    name: str
    purpose: str

    def schema(self):
        return {"type": "object", "properties": {"topic": {"type": "string"}}, "required": ["topic"]}


SET_EXERCISE = Skill("set_exercise", "Give the pupil an exercise.")
MARK_ANSWER = Skill("mark_answer", "Mark an answer to an exercise.")
SEARCH_SHELVES = Skill("search_shelves", "Find books on a topic.")
