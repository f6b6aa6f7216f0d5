"""Token counts in OpenAI's o200k_base, from the table that ships with the package."""

import gzip
from binascii import a2b_base64
from functools import cache
from hashlib import blake2b
from importlib.resources import files
from io import BytesIO
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktoken import Encoding

_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_PIECES = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_CHUNK = 50_000  # tiktoken panics on a much longer run of spaces; each cut may add a token
_REMEMBERED = 100_000

# Keyed by digest, so that the texts of a large log are not kept alive.
_counts: dict[bytes, int] = {}


def count_text(text: str) -> int:
    if not text:
        return 0
    key = blake2b(text.encode(errors="replace"), digest_size=16).digest()
    if key not in _counts:
        if len(_counts) >= _REMEMBERED:
            _counts.clear()
        chunks = (text[start : start + _CHUNK] for start in range(0, len(text), _CHUNK))
        _counts[key] = sum(len(_encoding().encode_ordinary(chunk)) for chunk in chunks)
    return _counts[key]


def rank_table() -> bytes:
    return gzip.decompress(files(__package__).joinpath("o200k_base.tiktoken.gz").read_bytes())


@cache
def _encoding() -> "Encoding":
    from tiktoken import Encoding

    ranks = {a2b_base64(token): int(rank) for token, rank in map(bytes.split, BytesIO(rank_table()))}
    encoding = Encoding("o200k_base", pat_str=_PIECES, mergeable_ranks=ranks, special_tokens={})
    ranks.clear()  # 25 MB; the encoder has made its own copy
    return encoding
