import pytest

HEAD = """
    from datetime import datetime
    from agents import Agent, RunConfig, Runner, function_tool, handoff, tool_namespace
    from agents.run import ModelInputData
"""


def test_handoffs_are_named(requests_in):
    program = """
    refunds, sales = Agent(name="Refunds"), Agent(name="Sales")
    desk = Agent(name="Desk", handoffs=[refunds, handoff(sales, tool_name_override="sell")])
    refunds.handoffs.append(desk)
    """
    found = {
        x.code.name: (x.code.handoffs, [t.name for t in x.tools], x.complete)
        for x in requests_in({"a.py": HEAD + program})
    }
    assert found == {
        "Desk": (("Refunds", "Sales"), ["transfer_to_refunds", "sell"], True),
        "Refunds": (("Desk",), ["transfer_to_desk"], True),
        "Sales": ((), [], True),
    }


def test_one_name_may_stand_in_two_namespaces(assert_findings):
    program = """
    def lookup(key: str): ...
    def group(name):
        tool = function_tool(lookup, description_override=f"Look in {name}.")
        return tool_namespace(name=name, description=name, tools=[tool])
    Agent(name="Desk", tools=[*group("crm"), *group("billing")])
    """
    assert_findings(HEAD, program)


def test_a_switch_that_follows_the_run_changes_the_tools(requests_in):
    program = """
    @function_tool(is_enabled=lambda ctx, agent: ctx.usage.requests < 3)
    def search(): ...
    Agent(name="Desk", tools=[search])
    """
    (request,) = requests_in({"agent.py": HEAD + program})
    assert [cause.varies for cause in request.code.tool_causes] == ["step"]


@pytest.mark.parametrize(
    ("arguments", "in_system", "in_history"),
    [
        ("input=data.input, instructions=data.instructions", [], []),
        ("input=data.input, instructions=f'{datetime.now()} {data.instructions}'", [("clock", "step")], []),
        ("input=data.input[-6:], instructions=data.instructions", [], [("window", "step")]),
    ],
)
def test_the_input_filter_runs_at_every_step(requests_in, arguments, in_system, in_history):
    program = f"""
    def edit(call):
        data = call.model_data
        return ModelInputData({arguments})
    agent = Agent(name="Desk", instructions="Be brief.")
    Runner.run_sync(agent, "Hello", run_config=RunConfig(call_model_input_filter=edit))
    """
    (request,) = requests_in({"agent.py": HEAD + program})
    assert request.system[0].text.endswith("Be brief.")
    assert [(x.cause.origin, x.cause.varies) for x in request.system[0].variations] == in_system
    assert [(cause.origin, cause.varies) for cause in request.code.history_causes] == in_history
