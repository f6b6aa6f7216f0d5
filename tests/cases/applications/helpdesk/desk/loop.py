from desk.llm import Message, Provider
from desk.tools import Toolbox


def run_loop(provider: Provider, system, toolbox: Toolbox, question, max_steps):
    history = [Message("system", system), Message("user", question)]
    for _ in range(max_steps):
        reply = provider.chat(history, toolbox.specs())
        history.append(Message("assistant", reply.text, calls=reply.calls))
        if not reply.calls:
            return reply.text
        for call in reply.calls:
            history.append(Message("tool", toolbox.dispatch(call), call_id=call.id))
    return "I could not finish."
