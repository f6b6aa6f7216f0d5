"""A node on a cycle runs at every step of its graph, but what it sends may start afresh each time."""

from collections.abc import Callable

from msgspec.structs import replace

from toolcost.model.cause import Cause, Origin, Varies
from toolcost.model.request import Block, Request


def once_a_run(request: Request, is_outer: Callable[[Cause], bool] = lambda cause: True) -> Request:
    """The request, with what changes at each step of the graph changing only from one of its own runs to the next."""

    def slowed(*causes: Cause) -> tuple[Cause, ...]:
        outer = [cause for cause in causes if cause.varies is Varies.STEP and is_outer(cause)]
        kept = (cause for cause in causes if cause not in outer or cause.origin not in (Origin.CHOICE, Origin.WINDOW))
        return tuple(replace(cause, varies=Varies.RUN) if cause in outer else cause for cause in kept)

    def block(old: Block) -> Block:
        return replace(
            old, variations=tuple(replace(x, cause=cause) for x in old.variations for cause in slowed(x.cause))
        )

    return replace(
        request,
        tools=tuple(replace(tool, causes=slowed(*tool.causes)) for tool in request.tools),
        system=tuple(map(block, request.system)),
        messages=tuple(map(block, request.messages)),
        tool_causes=slowed(*request.tool_causes),
        history_causes=slowed(*request.history_causes),
        setting_causes={key: left for key, causes in request.setting_causes.items() if (left := slowed(*causes))},
    )
