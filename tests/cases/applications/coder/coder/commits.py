from coder.backends.protocol import Backend

COMMIT_RULES = "Write a commit subject in the imperative for this change."


async def describe_change(backend: Backend, change):
    turns = [{"role": "system", "content": COMMIT_RULES}, {"role": "user", "content": change}]
    return (await backend.complete(turns, []))["content"]
