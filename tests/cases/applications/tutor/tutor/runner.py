from tutor.gateway import Gateway
from tutor.vendors.base import Prompt


class Runner:
    def __init__(self, gateway: Gateway, rules, skills, select=list):
        self.gateway = gateway
        self.rules = rules
        self.skills = skills
        self.select = select

    def solve(self, question):
        turns = [{"role": "user", "content": question}]
        for _ in range(12):
            said, wanted = self.gateway.ask(Prompt(self.rules, self.select(turns), self.skills))
            if not wanted:
                return said
            turns.append({"role": "assistant", "content": said})
            turns.append({"role": "user", "content": f"{wanted[0]} found nothing."})
        return "Out of steps."
