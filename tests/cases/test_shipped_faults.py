"""Kinds of fault that public agents have shipped, each with its near misses."""

import pytest

from tests.metered import seen

RULES = "RULES = 'Follow the policy, and cite the source of each claim. ' * 250"


def rules_of(found):
    return [rule for rule, *_ in found.loud]


@pytest.mark.parametrize(
    ("opening", "stored", "is_fault"),
    [
        ("[system()] + self.kept", "messages", True),
        ("[system()] + self.kept", "messages[1:]", False),
        ("list(self.kept) if self.kept else [system()]", "messages", False),
        ("[system()] + [x for x in self.kept if x['role'] != 'system']", "messages", False),
        ("[system(), system()] + self.kept", "messages[2:]", False),
    ],
)
def test_a_system_message_that_is_added_again_at_each_turn(project, opening, stored, is_fault):
    code = f"""
        import openai
        {RULES}
        def system(): return {{"role": "system", "content": RULES}}
        class Chat:
            def __init__(self): self.kept = []
            def ask(self, question):
                messages = {opening}
                messages.append({{"role": "user", "content": question}})
                reply = openai.chat.completions.create(model="gpt-4.1", messages=messages)
                messages.append({{"role": "assistant", "content": reply.choices[0].message.content}})
                self.kept = {stored}
        chat = Chat()
        while True: chat.ask(input())
        """
    assert rules_of(seen(project, code)) == ["history-rewritten"] * is_fault


@pytest.mark.parametrize(("key", "is_fault"), [("at", False), ("other", True)])
def test_a_clock_that_is_replaced_wherever_it_is_present(project, key, is_fault):
    code = f"""
        import db, openai, time
        {RULES}
        def main():
            fields = {{"at": time.time()}} if db.wanted() else {{}}
            fields = dict(fields)
            if "{key}" in fields:
                fields["at"] = "today"
            openai.responses.create(model="gpt-5.4", instructions=str(fields.get("at")) + RULES, input="Hi")
        """
    assert rules_of(seen(project, code)) == ["volatile-prefix"] * is_fault


@pytest.mark.parametrize("made", ["make()", "shared()"])
def test_a_server_from_a_factory_has_the_tools_that_other_modules_add(project, made):
    files = {
        "factory.py": """
            from fastmcp import FastMCP
            def make(): return FastMCP("depot")
            def shared(): return make()
            """,
        "core.py": f"from factory import make, shared\nserver = {made}",
        "stock.py": "from core import server\n@server.tool\ndef count(bay: str):\n    'Count the pallets.'",
        "gates.py": "from core import server\n@server.tool\ndef due(gate: str):\n    'List the lorries.'",
    }
    assert sorted(tool.name for tool in seen(project, files).request.tools) == ["count", "due"]


@pytest.mark.parametrize("listing", ["iter_modules(plugins.__path__)", "walk_packages(plugins.__path__)"])
def test_tools_that_a_scan_of_a_package_finds_come_in_the_order_of_their_modules(project, listing):
    tool = "TOOL = {{'type': 'function', 'name': '{0}', 'description': 'Look up the {0}.'}}"
    files = {f"plugins/{name}.py": tool.format(name) for name in ("stock", "gates", "_hidden")}
    files |= {"plugins/__init__.py": "", "plugins/notes.txt": ""}
    files["agent.py"] = f"""
        import importlib, pkgutil, openai, plugins
        def main():
            tools = []
            for _, name, is_package in pkgutil.{listing}:
                if not name.startswith("_") and not is_package:
                    tools.append(importlib.import_module(f"plugins.{{name}}").TOOL)
            openai.responses.create(model="gpt-5.4", instructions="Be brief.", tools=tools, input="Hi")
        """
    found = seen(project, files)
    assert ([tool.name for tool in found.request.tools], found.request.complete) == (["gates", "stock"], True)
    assert not found.loud


@pytest.mark.parametrize(
    "members", ["[x for _, x in inspect.getmembers(kit, inspect.isclass)]", "[getattr(kit, x) for x in dir(kit)]"]
)
def test_tools_that_are_the_members_of_a_module_come_in_the_order_of_their_names(project, members):
    files = {
        "plugins/__init__.py": "",
        "plugins/kit.py": "LIMIT = 3\nclass Tool: pass\nclass Stock(Tool): pass\nclass Gates(Tool): pass",
        "agent.py": f"""
            import importlib, inspect, openai
            from plugins.kit import Tool
            def main():
                kit = importlib.import_module(".kit", "plugins")
                found = [x for x in {members} if isinstance(x, type) and issubclass(x, Tool) and x is not Tool]
                tools = [{{"type": "function", "name": x.__name__, "description": "Look it up."}} for x in found]
                openai.responses.create(model="gpt-5.4", instructions="Be brief.", tools=tools, input="Hi")
            """,
    }
    assert [(tool.name, tool.optional) for tool in seen(project, files).request.tools] == [
        ("Gates", False),
        ("Stock", False),
    ]


def test_a_tool_list_that_one_provider_shows_to_be_unknown_is_not_complete_at_another(project):
    code = f"""
        import anthropic, db, openai
        {RULES}
        def claude(messages, tools):
            body = {{"messages": messages[1:], "system": messages[0]["content"]}}
            return anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", **body)
        def gpt(messages, tools):
            return openai.chat.completions.create(model=db.model(), messages=messages, tools=tools)
        def send(messages, tools):
            return claude(messages, tools) if db.is_claude() else gpt(messages, tools)
        def main():
            send([{{"role": "system", "content": RULES}}, {{"role": "user", "content": "Hi"}}], db.tools())
        """
    (agent,) = seen(project, code).report.agents
    assert (agent.provider, agent.complete) == ("anthropic", False)
