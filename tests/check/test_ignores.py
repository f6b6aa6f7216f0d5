import pytest

from tests.check.programs import CLOCK, CLOCK_LINE, FAULTY, SOUND


def commented(files, path, line, comment):
    lines = files[path].split("\n")
    lines[line - 1] += f"  # toolcost: {comment}"
    return files | {path: "\n".join(lines)}


def test_a_comment_on_any_line_of_the_trace_silences_a_finding(project, check, found):
    project(FAULTY)
    (finding,) = check()["findings"]
    lines = {(step["path"], step["line"]) for step in [finding["location"], *finding["trace"]]}
    assert {path for path, _ in lines} == {"prompts.py", "agent.py"}
    for path, line in lines:
        project(commented(FAULTY, path, line, "ignore[volatile-prefix] the customer needs the time"))
        assert found() == []


@pytest.mark.parametrize(
    ("comment", "problem"),
    [
        ("ignore[unordered-tools]", "no unordered-tools finding"),
        ("ignore[volatile-prefx]", "did you mean 'volatile-prefix'"),
        ("ignore", "names no rule"),
    ],
)
def test_a_comment_that_silences_nothing_is_a_note(comment, problem, project, check):
    project(commented(FAULTY, "prompts.py", CLOCK_LINE, comment))
    fault, note = check()["findings"]
    assert (fault["rule"], note["rule"], note["severity"]) == ("volatile-prefix", "unused-ignore", "note")
    assert problem in note["message"]


def test_each_rule_of_a_comment_is_judged_alone(project, found):
    project(commented(FAULTY, "prompts.py", CLOCK_LINE, "ignore[volatile-prefix, unordered-tools]"))
    assert found() == [("unused-ignore", "prompts.py", CLOCK_LINE)]
    assert found("--ignore", "unordered-tools") == []


@pytest.mark.parametrize(("setting", "severity"), [("steps = 3", "note"), ("monthly-budget = 100", "warning")])
def test_a_table_that_matches_no_agent(setting, severity, project, check):
    project(SOUND | {"toolcost.toml": f"[agents.suport]\n{setting}"})
    (finding,) = check()["findings"]
    assert (finding["rule"], finding["severity"]) == ("unused-ignore", severity)
    assert "'support'" in finding["help"]
    assert check("agent.py")["exit"] == 0


def test_a_comment_that_works_for_one_of_its_rules_is_not_called_idle_as_a_whole(project, check):
    project(SOUND | {"prompts.py": CLOCK.replace("now()", "now()  # toolcost: ignore[volatile-prefix, nope]")})
    (finding,) = check()["findings"]
    assert finding["message"].startswith("Part of this comment silences nothing")
