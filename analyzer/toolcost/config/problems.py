"""What is wrong with settings that pydantic refuses, in the user's words."""

from pydantic import ValidationError


class KeyProblem(ValueError):
    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def stray_key(error: ValidationError) -> tuple[str, ...]:
    """The unknown key, if the first thing wrong is one."""
    cause = error.errors()[0].get("ctx", {}).get("error")
    return (cause.key,) if isinstance(cause, KeyProblem) else ()


def first_problem(error: ValidationError) -> tuple[tuple[str, ...], str]:
    """The keys that lead to the first thing wrong, and what is wrong with it."""
    detail = error.errors()[0]
    keys = tuple(key for key in detail["loc"] if isinstance(key, str))
    context = detail.get("ctx", {})
    match detail["type"]:
        case "value_error":
            return keys, str(context["error"])
        case "missing":
            return keys, "this key is required"
        case "string_too_short":
            return keys, "must not be empty"
        case "less_than_equal":
            limit = context["le"]
            if isinstance(limit, int):
                limit = f"{limit:.0%}" if str(detail["input"]).endswith("%") else f"{limit:,}"
            return keys, f"{detail['input']} is over the limit of {limit}"
        case "greater_than_equal":
            return keys, f"must be at least {context['ge']}"
        case "model_type" | "dict_type":
            return keys, f"expected a table, not {detail['input']!r}"
        case "tuple_type":
            return keys, f"expected a list, not {detail['input']!r}"
    return keys, f"{detail['msg'].replace('Input should be', 'expected')}, not {detail['input']!r}"
