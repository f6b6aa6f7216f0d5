"""Calls on an object whose class is not known, or is known only by a base."""

import pytest

from tests.metered import seen
from toolcost.infer.domain import limits

ASK = """
def ask(source{}):
    return openai.responses.create(model="gpt-5.4", instructions="Rules: " + source.{}(), input="Hi")
"""


def classes(count, method="wording", base=""):
    return "".join(f"class C{n}({base}):\n    def {method}(self):\n        return 'Be brief.'\n" for n in range(count))


@pytest.mark.parametrize(("count", "is_known"), [(3, True), (4, False)])
def test_a_method_is_guessed_by_its_name_only_if_few_have_it(project, count, is_known):
    found = seen(project, "import openai\n" + classes(count) + ASK.format("", "wording"))
    assert ("Be brief." in found.system) is is_known


def test_a_method_that_built_in_types_have_too_is_never_guessed(project):
    assert seen(project, "import openai\n" + classes(1, "strip") + ASK.format("", "strip")).system == "Rules: "


@pytest.mark.parametrize(("count", "is_known"), [(6, True), (7, False)])
def test_a_method_that_is_left_to_subclasses_is_followed_only_if_they_are_few(project, count, is_known):
    base = "import openai\nclass Base:\n    def wording(self):\n        raise NotImplementedError\n"
    found = seen(project, base + classes(count, base="Base") + ASK.format(": Base", "wording"))
    assert ("Be brief." in found.system) is is_known


@pytest.mark.parametrize(("steps", "models"), [(10_000, ["gpt-4.1"]), (0, ["gpt-4.1", "gpt-4.1-mini"])])
def test_which_provider_is_picked_is_worth_no_more_steps_than_a_setting(project, monkeypatch, steps, models):
    monkeypatch.setattr(limits, "RECENT_TICKS", 0)
    monkeypatch.setattr(limits, "SETTINGS_OPENING_STEPS", steps)
    code = """
        import openai
        class Base:
            def chat(self, messages): ...
        class Large(Base):
            def chat(self, messages):
                return openai.chat.completions.create(model="gpt-4.1", messages=messages)
        class Small(Base):
            def chat(self, messages):
                return openai.chat.completions.create(model="gpt-4.1-mini", messages=messages)
        def pick() -> Base:
            WORK(400)
            return Large()
        def ask():
            return pick().chat([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}])
    """
    found = seen(project, code)
    assert (sorted(request.model for request in found.request.as_sent), found.left_out) == (models, [])
