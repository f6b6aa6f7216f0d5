from coder.prompting import load_prompt
from coder.roles.base import Role


class Editor(Role):
    def instructions(self):
        return load_prompt("editor")

    def tool_names(self):
        return {"read_file", "write_file", "run_tests"}  # expect: unordered-tools
