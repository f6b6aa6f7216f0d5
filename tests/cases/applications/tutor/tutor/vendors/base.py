from dataclasses import dataclass
from typing import Protocol


@dataclass
class Prompt:
    rules: str
    turns: list
    skills: list


class Vendor(Protocol):
    def answer(self, prompt: Prompt) -> tuple[str, list[str]]: ...
