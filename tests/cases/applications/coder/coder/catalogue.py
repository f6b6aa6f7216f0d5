SUMMARIES = {
    "read_file": "Show the text of a file.",
    "write_file": "Replace the text of a file.",
    "run_tests": "Run the tests under a path.",
    "show_diff": "Show what has changed under a path.",
}


def definition(name):
    parameters = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
    return {"name": name, "description": SUMMARIES[name], "parameters": parameters}


async def carry_out(call):
    return f"{call['name']} found nothing."
