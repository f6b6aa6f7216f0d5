"""Home assistant that hands plain functions to Gemini."""

from typing import Literal

from google import genai
from google.genai import types
from pydantic import BaseModel


class Schedule(BaseModel):
    start: str
    end: str
    weekdays_only: bool = True


def set_lights(room: str, brightness: int, tone: Literal["warm", "neutral", "cool"] = "warm") -> dict:
    """Set the lights of one room.

    Args:
        room: Name of the room.
        brightness: 0 is off and 100 is full.
        tone: Colour of the light.
    """
    return {"ok": True}


def set_heating(celsius: float, schedule: Schedule | None = None) -> str:
    """Set the target temperature, now or on a schedule."""
    return "set"


def list_devices(kinds: list[str]) -> list[str]:
    """Name the devices of the given kinds."""
    return ["hall lamp"]


def lock_doors():
    """Lock every outside door."""
    return "locked"


client = genai.Client()
config = types.GenerateContentConfig(
    system_instruction="You run a small flat.",
    tools=[set_lights, set_heating, list_devices, lock_doors],
)

if __name__ == "__main__":
    chat = client.chats.create(model="gemini-3.5-flash", config=config)
    print(chat.send_message("Good night.").text)
