from tutor.gateway import Gateway
from tutor.vendors.base import Prompt

SCREENING = "Say yes if this question is suitable for a school, and no if it is not."


def is_suitable(gateway: Gateway, question):
    said, _ = gateway.ask(Prompt(SCREENING, [{"role": "user", "content": question}], []))
    return said == "yes"
