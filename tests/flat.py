"""Builds requests from one flat set of keywords."""

from msgspec.structs import replace

from toolcost.model.request import InCode


def with_fields(request, **fields):
    in_code = {name: fields.pop(name) for name in InCode.__struct_fields__ if name in fields}
    return replace(request, **fields).with_code(**in_code)
