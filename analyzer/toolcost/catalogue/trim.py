"""A trim plan: the cuts that lower the bill, each counted on the catalogue that the cuts before it leave."""

from dataclasses import dataclass

from msgspec.structs import replace

from toolcost.catalogue.cuts import FINDERS, Cut, edited
from toolcost.model.request import Request
from toolcost.providers.tokens import tool_tokens

WORTHWHILE = 20  # tokens; a smaller saving is not worth a judgement


@dataclass(frozen=True)
class Saving:
    cut: Cut
    by_tool: dict[int, int]  # tokens, by the tool's index, largest first

    @property
    def tokens(self) -> int:
        return sum(self.by_tool.values())


@dataclass(frozen=True)
class TrimPlan:
    savings: list[Saving]  # in the order in which their edits apply
    trimmed: Request


def plan_trim(request: Request) -> TrimPlan:
    tools = {at: tool for at, tool in enumerate(request.tools) if not tool.hosted and not tool.deferred}
    sizes = dict(enumerate(tool_tokens(request)))
    savings = []
    for cut in (cut for finder in FINDERS for cut in finder(tools) if cut.edits):
        changed = {edit.tool: tools[edit.tool] for edit in cut.edits}
        for edit in cut.edits:
            changed[edit.tool] = edited(changed[edit.tool], edit)
        smaller = dict(zip(changed, tool_tokens(replace(request, tools=tuple(changed.values()))), strict=True))
        by_tool = sorted(((at, sizes[at] - size) for at, size in smaller.items()), key=lambda entry: -entry[1])
        saving = Saving(cut, dict(by_tool))
        if saving.tokens >= (1 if cut.mechanical else WORTHWHILE):
            savings.append(saving)
            tools |= changed
            sizes |= smaller
    trimmed = replace(request, tools=tuple(tools.get(at, tool) for at, tool in enumerate(request.tools)))
    return TrimPlan(savings, trimmed)
