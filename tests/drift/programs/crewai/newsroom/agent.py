# approximate: delegate_work_to_coworker, ask_question_to_coworker
from crewai import Agent, Crew, Task
from crewai.project import CrewBase, agent, crew, task
from crewai.tools import BaseTool, tool
from pydantic import BaseModel, Field


class Archive(BaseTool):
    name: str = "searchPDFArchive"
    description: str = "Search old editions."

    def _run(self, words: str, year: int = 2020) -> str:
        return ""


class Call(BaseModel):
    number: str = Field(description="With the country code")
    minutes: int = Field(5, ge=1, le=30)


class Phone(BaseTool):
    name: str = "Phone a source"
    description: str = "Ring someone."
    args_schema: type[BaseModel] = Call

    def _run(self, number: str, minutes: int = 5) -> str:
        return ""


@tool("Phone a source")
def phone_again(number: str) -> str:
    """Ring back."""
    return ""


@CrewBase
class Newsroom:
    @agent
    def reporter(self) -> Agent:
        return Agent(config=self.agents_config["reporter"], tools=[Archive(), Phone(), phone_again])

    @agent
    def editor(self) -> Agent:
        return Agent(config=self.agents_config["editor"])

    @task
    def report(self) -> Task:
        return Task(config=self.tasks_config["report"])

    @crew
    def crew(self) -> Crew:
        return Crew(agents=self.agents, tasks=self.tasks, tracing=False)


Newsroom().crew().kickoff(inputs={"topic": "Harbour"})
