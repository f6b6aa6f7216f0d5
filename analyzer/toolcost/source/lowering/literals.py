"""The values of literals and names, as Python reads them."""

import codecs
import re
import unicodedata

_ESCAPE = r"""\\(?:[\n\\'"abfnrtv]|[0-7]{1,3}|x\w{2}|u\w{4}|U\w{8}|N\{[\w -]*\})"""
_ESCAPES = re.compile(f"(?:{_ESCAPE})+", re.ASCII)


def unescape(written: str, prefix: str) -> str:
    if "\\" not in written or "r" in prefix:
        return written
    text = _ESCAPES.sub(lambda escapes: codecs.decode(escapes[0], "unicode_escape"), written)
    # Half a surrogate pair can be neither stored nor printed.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def integer(written: str) -> int | None:
    """None for one that does not fit in 64 bits."""
    value = int(written, 0) if len(written) < 100 else None
    return value if value is not None and value < 2**63 else None


def identifier(written: str) -> str:
    return written if written.isascii() else unicodedata.normalize("NFKC", written)
