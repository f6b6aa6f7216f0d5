"""A setting means the same to each command, and one that does not apply is named."""

import json

import pytest

from tests.check.programs import AGENT, SOUND
from tests.traffic.logs import claude, jsonl

LIKE = '[prices.ours]\nlike = "claude-sonnet-4-6"\n'
OURS = SOUND | {"agent.py": AGENT.replace("claude-sonnet-4-6", "ours"), "toolcost.toml": LIKE}


def test_check_counts_and_judges_a_deployment_as_the_model_that_it_is_like(project, run):
    def check():
        report = json.loads(run("check", "--format", "json").stdout)
        return report["agents"][0]["tool_tokens"], [(found["rule"], found["cost"]) for found in report["findings"]]

    limit = "max-tool-tokens = 50\n"
    project(SOUND | {"toolcost.toml": limit})
    known = check()
    project(OURS | {"toolcost.toml": limit + LIKE})
    assert check() == known
    assert known[1]


def test_replay_predicts_a_deployment_as_the_model_that_it_is_like(project, run):
    def replay(model):
        project({"log.jsonl": jsonl(claude(model=model), claude("Again", model=model)), "toolcost.toml": LIKE})
        return json.loads(run("replay", "log.jsonl", "--format", "json").stdout)

    ours, known = replay("ours"), replay("claude-sonnet-4-6")
    assert (ours["totals"], ours["notes"]) == (known["totals"], known["notes"])
    assert ours["requests"][0]["model"] == "ours"


@pytest.mark.parametrize(("file", "header"), [("toolcost.toml", ""), ("pyproject.toml", "[tool.toolcost]\n")])
@pytest.mark.parametrize(("command", "listed"), [("estimate", "estimates"), ("tools", "catalogues")])
def test_the_settings_of_a_project_in_a_subfolder_apply(command, listed, file, header, project, run):
    files = {f"shop/app/{path}": text for path, text in SOUND.items()}
    project(files | {f"shop/{file}": f"{header}steps = 3", "shop/app/pyproject.toml": "", "toolcost.toml": "steps = 5"})
    for path in (".", "shop", "shop/app/agent.py"):
        assert json.loads(run(command, path, "--format", "json").stdout)[listed][0]["steps"] == 3


@pytest.mark.parametrize(
    ("command", "format_name"),
    [("tools", "text"), ("tools", "json"), *(("estimate", x) for x in ("text", "json", "csv", "markdown", "html"))],
)
def test_a_table_that_matches_nothing_is_named_in_the_report(command, format_name, project, run):
    project(SOUND | {"toolcost.toml": "[agents.suport]\nsteps = 3\n[prices.theirs]\ninput-price = 1"})
    result = run(command, "--format", format_name)
    assert "suport" in result.stdout and "theirs" in result.stdout
    assert "'suport' match no agent" in result.stderr
    assert "suport" not in run(command, "agent.py", "--format", format_name).output


def test_a_budget_that_matches_no_agent_fails_a_check_of_budgets_alone(project, run):
    project(SOUND | {"toolcost.toml": "[agents.suport]\nmonthly-budget = 1"})
    result = run("check", "--select", "over-budget")
    assert result.exit_code == 1
    assert "warning[over-budget] toolcost.toml:1" in result.stdout
