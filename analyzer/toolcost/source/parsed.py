"""What parsing one file gives."""

from msgspec import Struct

from toolcost.source import ir
from toolcost.source.ignores import Ignore


class Parsed(Struct):
    module: ir.Module | None = None
    ignores: tuple[Ignore, ...] = ()
    problem: str = ""  # why there is no module
