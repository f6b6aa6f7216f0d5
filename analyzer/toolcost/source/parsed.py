"""What parsing one file gives."""

from msgspec import Struct

from toolcost.source import ir
from toolcost.source.ignores import Ignore


class Parsed(Struct):
    module: ir.Module | None = None
    ignores: tuple[Ignore, ...] = ()
    problem: str = ""  # why there is no module


class Packed(Struct):
    """A `Parsed` as it is sent and stored. Its comments can be read without decoding its tree."""

    module: bytes = b""
    ignores: tuple[Ignore, ...] = ()
    problem: str = ""
    is_our_fault: bool = False
