"""What was found in one task, or in all of them, in the form that is cached."""

from typing import Any

from msgspec import MsgspecError, Struct, json

from toolcost.analysis.answers import Answers
from toolcost.model.cause import Unresolved
from toolcost.model.request import Request
from toolcost.model.traced import plain
from toolcost.source.ignores import Ignore
from toolcost.source.project import Question


class Record(Struct, kw_only=True):
    requests: list[Request] = []
    left_out: list[Unresolved] = []
    plan: dict[str, Any] = {}  # as plain data, so that a cached run need not import what plans
    entered: list[tuple[str, int]] = []
    skipped: dict[str, str] = {}
    ignores: list[Ignore] = []
    questions: list[Question] = []
    answers: bytes = b""  # a digest; empty if the same answers might give another result, so that it is never reused
    seen: bytes = b""  # the same without searches, which shows whether a worker saw the same files

    def is_current(self, answers: Answers) -> bool:
        return self.answers == answers.digest(self.questions)


def encode(record: Record) -> bytes | None:
    """None for what JSON cannot hold, such as half a surrogate pair."""
    try:
        return json.encode(record, enc_hook=plain)
    except (TypeError, ValueError, RecursionError):
        return None


def decode(data: bytes | None) -> Record | None:
    try:
        return json.decode(data, type=Record) if data else None
    except (MsgspecError, RecursionError):
        return None
