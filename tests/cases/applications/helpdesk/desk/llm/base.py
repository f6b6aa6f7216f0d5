import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field


@dataclass
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass
class Message:
    role: str
    text: str
    calls: list = field(default_factory=list)
    call_id: str = ""


@dataclass
class Reply:
    text: str
    calls: list


class Provider(ABC):
    def chat(self, history: list[Message], specs) -> Reply:
        for attempt in range(3):
            try:
                return self.send_once(history, specs)
            except ConnectionError:
                time.sleep(2**attempt)
        raise ConnectionError("the provider does not answer")

    @abstractmethod
    def send_once(self, history: list[Message], specs) -> Reply: ...
