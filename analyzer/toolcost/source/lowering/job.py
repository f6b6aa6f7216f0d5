"""Lowering as a worker process does it. Only workers import this, since it changes libcst and the interpreter."""

import faulthandler
import gc
import sys

import libcst
import msgspec

from toolcost.source.limits import MAX_NESTING, MAX_PARSER_SECONDS
from toolcost.source.lowering import lower
from toolcost.source.parsed import Packed

# libcst checks each node as if it had been built by hand. That is a quarter of the parse, and refuses some valid code.
libcst.CSTNode.__post_init__ = lambda self: None  # type: ignore[method-assign]


def parse(job: bytes) -> bytes:
    """From an encoded path and content to an encoded `Packed`."""
    path, content = msgspec.msgpack.decode(job, type=tuple[str, bytes])
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 20 * MAX_NESTING))
    faulthandler.dump_traceback_later(MAX_PARSER_SECONDS, exit=True)  # it fires even inside native code
    gc.disable()  # the trees hold no cycles, and collecting doubles the time
    try:
        parsed = lower(path, content)
        module = msgspec.msgpack.encode(parsed.module) if parsed.module else b""
        return msgspec.msgpack.encode(Packed(module, parsed.ignores, parsed.problem))
    except MemoryError:
        raise
    except Exception as error:
        return msgspec.msgpack.encode(Packed(problem=f"toolcost had an internal error ({error!r})", is_our_fault=True))
    finally:
        gc.enable()
        faulthandler.cancel_dump_traceback_later()
