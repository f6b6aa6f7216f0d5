# why: Subclasses share a base class's loop, behind a Protocol, a registry and a fallback. Only the editor's tools come from a set.
import asyncio
import sys

from coder.backends.fallback import WithFallback
from coder.backends.registry import open_backend
from coder.commits import describe_change
from coder.roles.editor import Editor
from coder.roles.reviewer import Reviewer


async def main(task):
    backend = WithFallback(open_backend("claude"), open_backend("gpt"))
    change = await Editor(backend).work_on(task)
    print(await Reviewer(backend).work_on(change))
    print(await describe_change(backend, change))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
