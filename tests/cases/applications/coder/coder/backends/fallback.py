from coder.backends.protocol import Backend


class WithFallback:
    def __init__(self, primary: Backend, spare: Backend):
        self.primary = primary
        self.spare = spare

    async def complete(self, turns, offered):
        try:
            return await self.primary.complete(turns, offered)
        except ConnectionError:
            return await self.spare.complete(turns, offered)
