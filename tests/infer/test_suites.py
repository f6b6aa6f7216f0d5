"""Each section of a file in suites/ is a project: its code blocks are the files, and `# is:` gives a value."""

import re
from pathlib import Path

import pytest

from tests.infer.revealing import infer, shown

BLOCK = re.compile(r"^```\w+ ?(\S*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SECTIONS = {
    f"{path.stem}: {section.partition(chr(10))[0]}": {name or "main.py": code for name, code in BLOCK.findall(section)}
    for path in sorted(Path(__file__).with_name("suites").glob("*.md"))
    for section in path.read_text(encoding="utf-8").split("\n## ")[1:]
}


@pytest.mark.parametrize("files", SECTIONS.values(), ids=SECTIONS)
def test_values(project, files):
    main = "from probe import ask, reveal, unknown\n" + files["main.py"]
    lines = enumerate(main.splitlines(), 1)
    expected = {number: line.partition("# is: ")[2] for number, line in lines if "# is: " in line}
    revealed = infer(project(files | {"main.py": main}), lambda call: shown(call.machine, call.arg(0)))
    found = {place.line: values[-1] for place, values in revealed.items()}
    assert expected
    assert found == expected
