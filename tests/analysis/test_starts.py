"""The shortcuts that keep a run quick must lose no agent."""

import pytest

from toolcost.libraries import discover
from toolcost.libraries.anchors import may_hold_anchor


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("from agents import Agent\nAgent(name='a')", True),
        ("from agents import Agent\nAgent[Context](name='a')", True),
        ("retry(client.messages.create, model='m')", True),
        ("getattr(client.chat.completions, 'create')(model='m')", True),
        ("from litellm import completion\nretry(completion, model='m', drop=litellm.drop_params)", True),
        ("server = FastMCP.load()\n@server.tool\ndef f(): ...", True),
        ('prompt = """Answer:\n"""\nask({"role": "system", "content": prompt})\n"""End."""', True),
        ("from agents import Agent\ndef describe(agent: Agent): ...", False),
        ('from agents import Agent\ndef f():\n    """Use it as in Agent(name="a")."""', False),
        ("from openai.types.responses import Response\ndef parse(input): ...", False),
    ],
)
def test_a_file_is_judged_by_its_text(text, expected):
    assert may_hold_anchor(text, []) is expected


def test_a_file_without_an_anchor_is_started_from_only_if_it_is_broken(analysed, monkeypatch):
    started = []
    real = discover.plan_for
    monkeypatch.setattr(discover, "plan_for", lambda *args, **named: started.append(args[1]) or real(*args, **named))
    found = analysed({"types.py": "import anthropic\nx = 1", "broken.py": "import anthropic\nx = ("})
    assert started == [skip.path for skip in found.skipped] == ["broken.py"]


def test_a_base_class_counts_as_a_caller_of_the_method_that_it_declares(analysed):
    base = """
        class Base:
            def think(self, text): ...
            def step(self):
                return self.think("From the base.")
    """
    worker = """
        import anthropic
        from base import Base
        class Worker(Base):
            def think(self, text):
                return anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", system=text, messages=[])
    """
    found = analysed({"base.py": base, "worker.py": worker, "main.py": "import worker\nworker.Worker().step()"})
    assert ["From the base."] in [[block.text for block in request.system] for request in found.requests]
