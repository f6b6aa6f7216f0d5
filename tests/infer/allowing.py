"""Whether an inferred value allows what a run gave. However a program forks, it must allow every result."""

from toolcost.infer.domain.values import Const, Either, Map, Seq, Text, Unknown
from toolcost.infer.evaluate import containers


def allows(value, actual):
    match value:
        case Const(constant):
            return constant == actual
        case Either(options):
            return any(allows(option, actual) for option in options)
        case Text(parts):
            return isinstance(actual, str) and _fits_text(parts, actual)
        case Seq():
            return isinstance(actual, list) and _fits_items(value.value, actual)
        case Map():
            return isinstance(actual, dict) and _fits_entries(value.value, actual)
    return isinstance(value, Unknown)


def _fits_text(parts, text):
    """What follows the first hole is a sample, kept for its size: one order of a set, or one side of a test."""
    return text.startswith(parts[0]) if isinstance(parts[0], str) else True


def _fits_items(contents, actual):
    certain = [item.value for item in contents.items if not (item.optional or item.many)]
    if contents.causes or not certain or any(item.many for item in contents.items):  # these claim no order
        is_covered = all(any(allows(item.value, x) for item in contents.items) for x in actual)
        return is_covered and all(any(allows(value, x) for x in actual) for value in certain)
    reached = {0}
    for item in contents.items:
        onward = {at + 1 for at in reached if at < len(actual) and allows(item.value, actual[at])}
        reached = onward | reached if item.optional else onward
    return len(actual) in reached


def _fits_entries(contents, actual):
    entries = list(containers.all_entries(contents))
    certain = [entry for entry in contents.known.values() if not entry.optional]
    is_covered = all(any(allows(x.key, key) and allows(x.value, held) for x in entries) for key, held in actual.items())
    is_exact = len(certain) == len(entries) and not contents.causes
    keys = [entry.key.value for entry in certain]
    return is_covered and (keys == list(actual) if is_exact else set(keys) <= set(actual))
