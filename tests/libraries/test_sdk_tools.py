import pytest

RUNNER = """
    from anthropic import Anthropic, beta_tool
    @beta_tool(defer_loading=True)
    def search(words: str):
        "Search the shop."
    @beta_tool(cache_control={"type": "ephemeral"})
    def buy(sku: str):  # expect-note: bad-breakpoint
        "Buy something."
    def ask(question):
        messages = [{"role": "user", "content": question}]
        Anthropic().beta.messages.tool_runner(model="claude-sonnet-4-6", messages=messages, OPTIONS).until_done()
"""


def test_the_tool_runner_is_a_loop(requests_in):
    (request,) = requests_in({"agent.py": RUNNER.replace("OPTIONS", "tools=[search, buy], max_iterations=4")})
    assert (request.provider, request.code.loop.kind, request.code.loop.limit) == ("anthropic", "conversation", 4)
    assert [(x.name, x.deferred, bool(x.breakpoint), x.place.line) for x in request.tools] == [
        ("search", True, False, 3),
        ("buy", False, True, 6),
    ]


@pytest.mark.parametrize(("choice", "mark"), [("any", "# expect: forced-tool-loop"), ("auto", "")])
def test_the_tool_runner_keeps_a_forced_choice(assert_findings, choice, mark):
    options = f"tools=[buy], tool_choice={{'type': '{choice}'}}).until_done()  {mark}  # expect-note: cache-not-enabled"
    assert_findings(RUNNER.replace("OPTIONS).until_done()", options))


def test_the_responses_runner_is_a_loop(requests_in):
    program = """
        import openai
        from openai.lib.responses_tool_runner import RegisteredFunction, ResponsesToolRunner
        from pydantic import BaseModel
        class Query(BaseModel):
            sql: str
        function = RegisteredFunction.from_tool(openai.pydantic_responses_function_tool(Query), execute=print)
        ResponsesToolRunner(functions=[function]).run(openai.OpenAI(), {"model": "gpt-5.4-mini", "input": "Hello"})
    """
    (request,) = requests_in({"agent.py": program})
    assert (request.provider, request.api, request.code.loop.limit) == ("openai", "responses", 20)
    assert [(x.name, x.extras, x.place.line) for x in request.tools] == [("Query", {"strict": True}, 4)]


def test_gemini_is_sent_the_return_type(requests_in):
    program = """
        from google import genai
        def rooms() -> list[str]:
            "Name the rooms."
        genai.Client().models.generate_content(model="gemini-3.5-flash", contents="Hi", config={"tools": [rooms]})
    """
    ((tool,),) = (request.tools for request in requests_in({"agent.py": program}))
    assert tool.extras == {"response_json_schema": {"items": {"type": "string"}, "type": "array"}}
