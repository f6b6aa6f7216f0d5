import json

import pytest

from tests.check.programs import AGENT, SIZES, SOUND, tools

TRAFFIC = "runs-per-day = 10_000\n" + SIZES


@pytest.fixture
def monthly(project, run):
    project(SOUND | {"toolcost.toml": TRAFFIC})
    (estimate,) = json.loads(run("estimate", "--format", "json").stdout)["estimates"]
    return round(estimate["as_written"]["per_month"])


def verdicts(report):
    return [(finding["rule"], finding["severity"]) for finding in report["findings"]]


def test_a_budget_is_held_against_the_estimate(monthly, project, check):
    project({"toolcost.toml": f"{TRAFFIC}[agents.support]\nmonthly-budget = {monthly + 1}"})
    assert check()["findings"] == []
    project({"toolcost.toml": f"{TRAFFIC}[agents.support]\nmonthly-budget = {monthly - 1}"})
    report = check()
    assert verdicts(report) == [("over-budget", "error")]
    assert f"${monthly:,} a month" in report["findings"][0]["message"]
    assert (report["findings"][0]["trace"][-1]["path"], report["findings"][0]["trace"][-1]["line"]) == (
        "toolcost.toml",
        6,
    )


def test_the_top_level_budget_is_shared_and_a_tables_is_not(monthly, project, check):
    project(
        {"other.py": AGENT.replace("support", "other"), "toolcost.toml": f"{TRAFFIC}monthly-budget = {monthly + 1}"}
    )
    assert verdicts(check()) == [("over-budget", "error")]
    project({"toolcost.toml": f'{TRAFFIC}[agents."*"]\nmonthly-budget = {monthly + 1}'})
    assert check()["findings"] == []


def test_an_old_overrun_stops_only_a_change_that_adds_to_it(commit, project, check):
    commit(SOUND | {"toolcost.toml": f"{TRAFFIC}monthly-budget = 1"})
    assert check("--base", "main")["findings"] == []
    project({"tools.py": tools(3)})
    assert verdicts(check("--base", "main")) == [("over-budget", "error")]


@pytest.mark.parametrize("budget", ["monthly-budget = 100", 'max-monthly-increase = "10%"'])
@pytest.mark.parametrize(
    ("traffic", "model", "reason"),
    [("", "claude-sonnet-4-6", "traffic is unknown"), (TRAFFIC, "our-own", "price of our-own is unknown")],
)
def test_a_budget_that_cannot_be_evaluated_fails(budget, traffic, model, reason, commit, project, check):
    commit(SOUND | {"agent.py": AGENT.replace("claude-sonnet-4-6", model), "toolcost.toml": traffic + budget})
    project({"tools.py": tools(12)})
    report = check("--base", "main")
    assert (verdicts(report), report["exit"]) == ([("over-budget", "warning")], 1)
    assert reason in report["findings"][0]["message"]


def test_a_budget_whose_agent_is_gone_fails_on_every_change(commit, project, check):
    commit(SOUND | {"toolcost.toml": "[agents.retired]\nmonthly-budget = 5"})
    assert check("--base", "main")["findings"] == []
    project({"tools.py": tools(3)})
    assert verdicts(check("--base", "main")) == [("unused-ignore", "warning")]


def test_a_budget_met_by_a_partial_catalogue_is_not_kept(project, check):
    project(
        SOUND
        | {"tools.py": "import plugins\nTOOLS = plugins.load()\n", "toolcost.toml": f"{TRAFFIC}monthly-budget = 1e6"}
    )
    assert verdicts(check()) == [("over-budget", "warning")]
