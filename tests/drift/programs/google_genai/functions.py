import enum

from google import genai
from pydantic import BaseModel


class Mood(enum.Enum):
    CALM = "calm"
    LOUD = "loud"


class Track(BaseModel):
    title: str
    mood: Mood


class Player:
    def play(self, track: Track, mood: Mood, queue: list[Track]) -> None:
        """Play a track."""

    def volume(self, level: int = 5, fade: float | None = None): ...


player = Player()
client = genai.Client()
client.models.generate_content(model="gemini-3.5-flash", contents="Hi", config={"tools": [player.play, player.volume]})
