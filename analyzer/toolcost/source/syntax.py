"""Whether Python itself accepts a file, which it can say eight times faster than libcst. It runs in a worker."""

import symtable


def is_valid(content: bytes) -> bytes:
    """Empty if it is not, or if its syntax is newer than this Python's."""
    try:
        symtable.symtable(content, "", "exec")  # type: ignore[arg-type]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return b""
    return b"valid"
