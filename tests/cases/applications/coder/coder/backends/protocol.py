from typing import Protocol


class Backend(Protocol):
    async def complete(self, turns: list[dict], offered: list[dict]) -> dict: ...
