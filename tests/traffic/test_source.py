from tests.traffic.logs import claude, tools

AGENT = """
    import anthropic
    from catalogue import definitions
    from store import load_policy

    def support(question):
        messages = [{"role": "user", "content": question}]
        for _ in range(10):
            reply = anthropic.Anthropic().messages.create(
                model="claude-sonnet-4-6",
                tools=definitions(),
                system=[{"type": "text", "text": load_policy(), "cache_control": {"type": "ephemeral"}}],
                messages=messages,
            )
            messages.append({"role": "assistant", "content": reply.content})

    def planner():
        anthropic.Anthropic().messages.create(
            model="claude-sonnet-4-6", tools=[{"name": name} for name in {"plan", "drive"}], messages=[]
        )
"""
CATALOGUE = """
    def definitions():
        return [{"name": name, "input_schema": {}} for name in {"find", "refund"}]
"""


def test_a_miss_leads_to_the_finding_of_its_own_agent(project, replay):
    project({"agent.py": AGENT, "catalogue.py": CATALOGUE})
    (cause,) = replay(claude(), claude(tools=tools("refund", "find")), options=["--source", "."])["causes"]
    source = cause["source"]
    assert (source["location"]["path"], source["location"]["line"], source["rule"]) == (
        "catalogue.py",
        2,
        "unordered-tools",
    )
    assert cause["agent"] == "support"


def test_without_a_finding_it_leads_to_the_line_that_builds_the_part(project, replay):
    project({"agent.py": AGENT, "catalogue.py": CATALOGUE})
    edited = claude(policy="New. " + claude()["system"][0]["text"])
    source = replay(claude(), edited, options=["--source", "."])["causes"][0]["source"]
    assert (source["location"]["path"], source["location"]["line"], source["rule"]) == ("agent.py", 11, None)


def test_an_agent_that_is_not_in_the_source_gets_a_note_and_no_line(project, replay):
    project({"agent.py": AGENT, "catalogue.py": CATALOGUE})
    report = replay(*(claude(tools=tools(*names)) for names in ("ab", "ba")), options=["--source", "."])
    assert report["causes"][0]["source"] is None
    assert "no code was found for agent-1" in report["notes"][-1]
