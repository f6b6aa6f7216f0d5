from coder.backends.protocol import Backend
from coder.catalogue import carry_out, definition


class Role:
    max_steps = 30

    def __init__(self, backend: Backend):
        self.backend = backend
        self.transcript = []

    def instructions(self):
        raise NotImplementedError

    def tool_names(self):
        raise NotImplementedError

    async def work_on(self, task):
        self.transcript = [{"role": "system", "content": self.instructions()}, {"role": "user", "content": task}]
        offered = [definition(name) for name in self.tool_names()]
        for _ in range(self.max_steps):
            if await self.take_step(offered):
                break
        return self.transcript[-1]["content"]

    async def take_step(self, offered):
        turn = await self.backend.complete(self.transcript, offered)
        self.transcript.append({"role": "assistant", "content": turn["content"]})
        for call in turn["calls"]:
            self.transcript.append({"role": "user", "content": await carry_out(call)})
        return not turn["calls"]
