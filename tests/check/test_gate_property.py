"""Random repositories of several services, each with random changes: `--base` lets through nothing that breaks main."""

import os
import random

import pytest

from tests.check.programs import AGENT, CLOCK, POLICY, PROMPTS, READS_POLICY, UNORDERED_TOOLS, USAGE, tools, under

REPOSITORIES = int(os.environ.get("TOOLCOST_REPOSITORIES", 6))
CHANGES = 5
LIBRARY = "libs/common/src/common/__init__.py"
PROMPT_SOURCES = [PROMPTS, READS_POLICY, "from common import system\n"]
STRICTER = [
    "runs-per-day = 90_000",
    "steps = 60",
    "max-tools = 1",
    "input-price = 30",
    'exclude = ["*.py"]',
    'deny-tools = ["orders"]',
    'fail-on = "note"\nmax-tool-tokens = 5',
    "[agents.nobody]\nmonthly-budget = 5",
    "[prices.claude-sonet]\ninput-price = 1",
]


def repository(chance):
    """One service costs up to $13,000 a month."""
    names = [f"s{number}" for number in range(chance.randint(2, 3))]
    files = {LIBRARY: PROMPTS, "libs/common/pyproject.toml": '[project]\nname = "common"'}
    files["toolcost.toml"] = USAGE + chance.choice(["", f"monthly-budget = {14_000 * len(names)}\n"])
    for name in names:
        own = {"agent.py": AGENT.replace("support", name), "prompts.py": chance.choice(PROMPT_SOURCES)}
        own |= {"tools.py": tools(), "policy.md": POLICY, "pyproject.toml": ""}
        own["toolcost.toml"] = chance.choice(["monthly-budget = 14_000\n", "monthly-budget = 1e5\n", ""])
        if chance.random() < 0.3:  # an old fault that the team has put up with
            own["tools.py"] = UNORDERED_TOOLS
            own["toolcost.toml"] = chance.choice(['ignore = "unordered-tools"\n', 'fail-on = "error"\n'])
            files["toolcost.toml"] = USAGE
        files |= under(f"services/{name}", own)
    return names, files


def change(chance, names, files):
    folder = f"services/{chance.choice(names)}"
    settings = files[f"{folder}/toolcost.toml"]
    own = {path.removeprefix(f"{folder}/"): text for path, text in files.items() if path.startswith(folder)}
    in_service = [
        {"prompts.py": CLOCK},
        {"prompts.py": 'import os\nsystem = lambda: open(os.environ["POLICY"]).read()\n'},
        {"policy.md": POLICY * 4},
        {"policy.md": None},
        {"tools.py": UNORDERED_TOOLS},
        {"tools.py": tools(12)},
        {"agent.py": None},
        {"agent.py": AGENT + "def broken(:\n"},
        {"agent.py": AGENT.replace("claude-sonnet-4-6", chance.choice(["claude-opus-4-6", "ours"]))},
        {"second.py": AGENT},
        {"toolcost.toml": None},
        {"toolcost.toml": "monthly-budget = 100"},
        *({"toolcost.toml": f"{settings}{line}"} for line in chance.sample(STRICTER, 3) if line[:7] not in settings),
    ]
    elsewhere = [
        {LIBRARY: CLOCK},
        {LIBRARY: PROMPTS.replace("400", "1600")},
        {LIBRARY: None},
        {"toolcost.toml": files["toolcost.toml"].replace("10_000", "50_000")},
        {"toolcost.toml": files["toolcost.toml"].replace("output-tokens = 100", "")},
        under("services/new", own),
        under(folder, dict.fromkeys(own)) | under("services/moved", own),
    ]
    return chance.choice([*(under(folder, edit) for edit in in_service), *elsewhere])


@pytest.mark.parametrize("seed", range(REPOSITORIES))
def test_a_change_that_would_break_main_fails_against_it(seed, commit, project, git, check):
    def is_unchanged(report):
        base = report["base"]
        moved = [agent for agent in base["agents"] if agent["before"] != agent["after"]]
        return not (report["findings"] or report["notices"] or base["settings"] or base["mended"] or moved)

    chance = random.Random(seed)
    names, files = repository(chance)
    commit(files)
    assert (report := check())["exit"] == 0, report["findings"]
    broken = 0
    for _ in range(CHANGES):
        git("switch", "--quiet", "--force-create", "change", "main")
        edit = change(chance, names, files) | change(chance, names, files)
        edit = {path: text for path, text in edit.items() if text is not None or path in files}
        chance.choice([commit, project])(edit)
        path = chance.choice([".", ".", *(f"services/{name}" for name in names)])
        if check(path)["exit"]:
            broken += 1
            assert check(path, "--base", "main")["exit"] == 1, (path, edit)
        commit({})
        assert is_unchanged(check(path, "--base", "HEAD")), (path, edit)
    print(f"changes that broke the check: {broken}")
