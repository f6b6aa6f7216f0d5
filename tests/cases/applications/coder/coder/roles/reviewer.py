from coder.prompting import load_prompt
from coder.roles.base import Role


class Reviewer(Role):
    max_steps = 6

    def instructions(self):
        return load_prompt("reviewer")

    def tool_names(self):
        return sorted({"show_diff", "read_file"})
