import pytest

import toolcost

OPENING = '''
from datetime import datetime
from crewai import LLM, Agent, Crew, Process, Task
from crewai.tools import tool

STORY = "You have covered retail for ten years. " * 900
CLAUDE = LLM(model="anthropic/claude-sonnet-4-6")

@tool("Search News")
def search(query: str) -> str:
    """Search the headlines."""

@tool
def prices(product: str) -> str:
    """Look up list prices."""

def crew_of(agent, description="Write a brief."):
    return Crew(agents=[agent], tasks=[Task(description=description, expected_output="A page.", agent=agent)])
'''

PROGRAMS = {
    "Claude is cached without being asked": """
        crew_of(Agent(role="Analyst", goal="Explain", backstory=STORY, tools=[search], llm=CLAUDE)).kickoff()
    """,
    "the clock reaches the role through the inputs": """
        analyst = Agent(role="Analyst at {now}", goal="Explain", backstory=STORY, tools=[search], llm=CLAUDE)
        def main():
            crew_of(analyst).kickoff(inputs={"now": str(datetime.now())})  # expect: volatile-prefix
    """,
    "the clock reaches only the task": """
        analyst = Agent(role="Analyst", goal="Explain", backstory=STORY, tools=[search], llm=CLAUDE)
        def main():
            crew_of(analyst, "It is {now}.").kickoff(inputs={"now": str(datetime.now())})
    """,
    "an input that differs within a batch": """
        analyst = Agent(role="Analyst of {firm}", goal="Explain", backstory=STORY,  # expect: volatile-prefix
                        tools=[search], llm=CLAUDE)
        crew_of(analyst).kickoff_for_each([{"firm": "Acme"}, {"firm": "Zenith"}])  # expect-trace: volatile-prefix
    """,
    "an input that a batch shares": """
        analyst = Agent(role="Analyst of {trade}", goal="Explain", backstory=STORY, tools=[search], llm=CLAUDE)
        crew_of(analyst, "{firm}").kickoff_for_each([{"trade": "toys", "firm": x} for x in ("Acme", "Zenith")])
    """,
    "the date alone": """
        analyst = Agent(role="Analyst", goal="Explain", backstory=STORY, tools=[search], llm=CLAUDE,
                        inject_date=True)  # expect-note: volatile-prefix
    """,
    "a date with the time": """
        analyst = Agent(role="Analyst", goal="Explain", backstory=STORY, tools=[search], llm=CLAUDE,
                        inject_date=True, date_format="%Y-%m-%d %H:%M:%S")  # expect: volatile-prefix
    """,
    "the library's own tools": """
        lead = Agent(role="Lead", goal="Plan", backstory=STORY, allow_delegation=True)  # expect-note: cache-not-enabled
        Crew(agents=[lead, Agent(role="Writer", goal="Write", backstory="Terse.")], tasks=[], memory=True).kickoff()
    """,
    "tools in the order of a set": """
        TOOLS = {"search": search, "prices": prices}
        chosen = [TOOLS[name] for name in {"search", "prices"}]  # expect: unordered-tools
        analyst = Agent(role="Analyst", goal="Explain", backstory=STORY, tools=chosen, llm=CLAUDE)
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name, assert_findings):
    assert_findings(OPENING, PROGRAMS[name])


def test_a_manager_delegates_and_a_task_brings_its_own_tools(requests_in):
    program = """
analyst = Agent(role="Analyst", goal="Explain", backstory="Old hand.", tools=[search], max_iter=6)
task = Task(description="Compare.", expected_output="A table.", agent=analyst, tools=[prices])
Crew(agents=[analyst], tasks=[task], process=Process.hierarchical, manager_llm=CLAUDE).kickoff()
"""
    found = {x.code.name: x for x in requests_in({"agent.py": OPENING + program})}
    manager, analyst = found["Crew Manager"], found["Analyst"]
    assert [tool.name for tool in manager.tools] == ["delegate_work_to_coworker", "ask_question_to_coworker"]
    assert manager.code.handoffs == ("Analyst",)
    assert [bool(x.breakpoint) for x in (*manager.system, *manager.messages)] == [True, True, False]
    assert ([tool.name for tool in analyst.tools], analyst.code.loop.limit, analyst.model) == (
        ["prices"],
        6,
        "gpt-6-luna",
    )


def test_a_project_with_yaml_files_and_a_main_module(requests_in):
    crew = """
from crewai import Agent, Crew, Task
from crewai.project import CrewBase, agent, before_kickoff, crew, task
from datetime import datetime

@CrewBase
class Desk:
    agents: list[Agent]
    agents_config = "config/staff.yaml"

    @before_kickoff
    def stamp(self, inputs):
        inputs["now"] = str(datetime.now())
        return inputs

    @agent
    def reporter(self):
        return Agent(config=self.agents_config["reporter"])

    @task
    def report(self):
        return Task(config=self.tasks_config["report"])

    @crew
    def crew(self):
        return Crew(agents=self.agents, tasks=self.tasks)
"""
    (request,) = requests_in(
        {
            "src/desk/__init__.py": "",
            "src/desk/crew.py": crew,
            "src/desk/main.py": "from desk.crew import Desk\ndef run():\n    Desk().crew().kickoff({'topic': 'Sea'})",
            "src/desk/config/staff.yaml": "reporter: {role: '{topic} reporter', goal: '{now}', backstory: Careful.}",
            "src/desk/config/tasks.yaml": "report: {description: 'On {topic}.', expected_output: A, agent: reporter}",
        }
    )
    assert request.system[0].text.startswith("You are Sea reporter. Careful.")
    assert [x.cause.origin for x in request.system[0].variations] == ["clock"]
    assert request.messages[0].text.startswith("On Sea.")


def test_a_langchain_tool_and_settings_that_are_not_known(requests_in):
    program = """
from langchain_core.tools import tool as lc_tool

@lc_tool("Read Page")
def read(url: str, limit: int = 5) -> str:
    "Read a page."

agent = Agent(config=load_settings(), tools=[read])
"""
    (request,) = requests_in({"agent.py": OPENING + program})
    assert [(tool.name, tool.parameters["required"]) for tool in request.tools] == [("read_page", ["url", "limit"])]
    assert request.model is None


def test_what_crewai_cannot_cache_is_an_assumption_and_no_finding(project):
    project(
        {"agent.py": OPENING + 'Agent(role="Analyst", goal="Explain", backstory=STORY, tools=[search], llm=CLAUDE)'}
    )
    assert toolcost.check().findings == ()
    assert "cannot cache the conversation" in " ".join(toolcost.estimate().estimates[0].assumptions)
