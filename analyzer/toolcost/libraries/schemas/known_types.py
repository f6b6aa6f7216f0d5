"""The types from outside a project that can be rebuilt, by their last names."""

import datetime
import decimal
import ipaddress
import pathlib
import uuid
from typing import Annotated, Any

import pydantic

_OF_PYDANTIC = """
    AnyHttpUrl AnyUrl AwareDatetime Base64Bytes Base64Str DirectoryPath FilePath FiniteFloat FutureDate FutureDatetime
    HttpUrl IPvAnyAddress JsonValue NaiveDatetime NegativeFloat NegativeInt NonNegativeFloat NonNegativeInt
    NonPositiveFloat NonPositiveInt PastDate PastDatetime PositiveFloat PositiveInt SecretStr StrictBool StrictFloat
    StrictInt StrictStr UUID4
"""
_CLASSES = (
    *(str, int, float, bool, bytes, decimal.Decimal, pathlib.Path, uuid.UUID),
    *(
        datetime.date,
        datetime.datetime,
        datetime.time,
        datetime.timedelta,
        ipaddress.IPv4Address,
        ipaddress.IPv6Address,
    ),
)

PACKAGES = ("builtins", "collections", "datetime", "decimal", "ipaddress", "pathlib", "pydantic", "typing", "uuid")
SIMPLE: dict[str, Any] = {
    **{cls.__name__: cls for cls in _CLASSES},
    **{name: getattr(pydantic, name) for name in _OF_PYDANTIC.split()},
    **dict.fromkeys(["Any", "object", "TypeVar"], Any),
    **dict.fromkeys(["LiteralString", "Text"], str),
    "EmailStr": Annotated[str, pydantic.WithJsonSchema({"format": "email", "type": "string"})],
}
CONTAINERS: dict[str, Any] = {
    **dict.fromkeys(["list", "List", "Sequence", "MutableSequence", "Iterable", "Collection", "deque", "Deque"], list),
    **dict.fromkeys(["dict", "Dict", "Mapping", "MutableMapping", "OrderedDict", "defaultdict", "DefaultDict"], dict),
    **dict.fromkeys(["set", "Set", "frozenset", "FrozenSet", "AbstractSet", "MutableSet"], set),
    **dict.fromkeys(["tuple", "Tuple"], tuple),
}
CONSTRAINED: dict[str, Any] = {
    "conint": int,
    "confloat": float,
    "condecimal": decimal.Decimal,
    "constr": str,
    "conlist": list,
    "conset": set,
}

# Field's keywords for limits, with what each is called in a schema.
LIMITS = {
    "gt": "exclusiveMinimum",
    "ge": "minimum",
    "lt": "exclusiveMaximum",
    "le": "maximum",
    "multiple_of": "multipleOf",
    "min_length": "minLength",
    "max_length": "maxLength",
}
OLD_KEYWORDS = {"min_items": "min_length", "max_items": "max_length"}
# Metadata that stands for Field's keywords, with the keywords that its positional arguments fill.
METADATA = {
    **dict.fromkeys(["Field", "field"], ("default",)),
    **dict.fromkeys(["StringConstraints", "Interval"], ()),
    **{name: (name.lower(),) for name in ("Gt", "Ge", "Lt", "Le")},
    "MultipleOf": ("multiple_of",),
    "MinLen": ("min_length",),
    "MaxLen": ("max_length",),
    "Len": ("min_length", "max_length"),
    "Discriminator": ("discriminator",),
}
# Field's keywords that leave no trace in a schema. Those that it does not know are written into the schema.
SILENT = frozenset(
    """
    alias_priority allow_inf_nan coerce_numbers_to_str compare decimal_places exclude exclude_if factory fail_fast
    field_title_generator frozen hash init init_var kw_only max_digits metadata repr serialization_alias strict
    strip_whitespace to_lower to_upper union_mode validate_default
    """.split()  # noqa: SIM905
)
