"""The parameters of anything that can be called, as `inspect.signature` finds and prints them."""

from dataclasses import dataclass

from toolcost.infer import api
from toolcost.infer.api import NONE, Bound, Class, Const, Function, Instance, Machine, Seq, Unknown, Value
from toolcost.libraries.schemas.annotations import arguments_of, evaluated, kind_of
from toolcost.libraries.schemas.records import Member
from toolcost.model.cause import Place
from toolcost.source import ir


@dataclass
class Signature:
    machine: Machine
    function: Function
    parameters: list[ir.Parameter]  # those that a caller still gives
    preset: dict[str, Value]  # by functools.partial

    def annotation(self, node: ir.Expr | None) -> Value | None:
        made_at_start_up = self.function.fields.born == 0
        return evaluated(self.machine, node, self.function.scope, at_start_up=made_at_start_up) if node else None

    def member(self, parameter: ir.Parameter) -> Member:
        lazy = self.function.defaults.get(parameter.name)
        default = self.preset.get(parameter.name) or (lazy.force() if lazy else None)
        place = self.function.scope.module.source.place(parameter)
        return Member(parameter.name, self.annotation(parameter.annotation), default, place)


def signature_of(machine: Machine, callee: Value) -> Signature | None:
    taken, preset = 0, dict[str, Value]()
    for _ in range(api.MOST_NESTING):
        match callee := api.options_of(api.not_none(callee))[0]:
            case Bound(function, args, keywords):
                preset = {str(key): entry.value for key, entry in keywords.known.items()} | preset
                callee, taken = function, taken + len(args)
            case Instance() if method := api.method_of(machine, callee, "__call__"):
                callee = method
            case Function() if "__signature__" in callee.fields.value.known:
                return None
            case Function(wrapped=wrapped) if wrapped is not None:
                callee = wrapped
            case Function(node=node):
                taken = min(taken, sum(parameter.kind == "positional" for parameter in node.parameters))
                return Signature(machine, callee, node.parameters[taken:], preset)
            case _:
                return None
    return None


def printed(signature: Signature, hidden: set[str]) -> Value:
    machine, place = signature.machine, signature.function.place
    written: list[Value] = []
    has_star = False
    for parameter in (x for x in signature.parameters if x.name not in hidden):
        member = signature.member(parameter)
        if parameter.kind == "keyword" and not has_star:
            written.append(Const("*"))
        has_star |= parameter.kind in ("*", "keyword")
        parts: list[Value] = [Const(parameter.kind * ("*" in parameter.kind) + parameter.name)]
        if member.annotation:
            parts += Const(": "), _printed_annotation(machine, member.annotation, place)
        if member.default and kind_of(member.default) != "Field":
            parts += Const(" = " if member.annotation else "="), _represented(machine, member.default, place)
        written.append(api.concat(parts, place))
    returns = signature.annotation(signature.function.node.returns)
    result = [Const(" -> "), _printed_annotation(machine, returns, place)] if returns else []
    return api.concat([Const("("), *_listed(written, ", "), Const(")"), *result], place)


def _listed(values: list[Value], between: str) -> list[Value]:
    return [x for value in values for x in (Const(between), value)][1:]


def _represented(machine: Machine, value: Value, place: Place) -> Value:
    return api.formatted(machine, value, "r", Const(""), place)


def _printed_annotation(machine: Machine, annotation: Value, place: Place) -> Value:
    is_typing = isinstance(annotation, Unknown) and annotation.name.startswith("typing.")
    return _printed_type(machine, annotation, place, short=is_typing and kind_of(annotation) != "Annotated")


def _printed_type(machine: Machine, value: Value, place: Place, *, short: bool, depth: int = 0) -> Value:
    machine.spend()
    if isinstance(value, Class):
        return Const(f"{machine.project.module_name(value.place.path)}.{value.node.name}")
    if isinstance(value, Instance) and kind_of(value) == "Field":
        description = _represented(machine, api.field_of(value, "description") or NONE, place)
        return api.concat(
            [Const("FieldInfo(annotation=NoneType, required=True, description="), description, Const(")")], place
        )
    if not isinstance(value, Unknown) or value.is_untraced or depth > api.MOST_NESTING:
        return _represented(machine, value, place)
    inner = [_printed_type(machine, x, place, short=short, depth=depth + 1) for x in arguments_of(value)]
    if value.name == "|":
        return api.concat(_listed(inner, " | "), place)
    name = value.name.removeprefix("builtins.").removeprefix("typing." * short).replace("Ellipsis", "...")
    causes = value.operands[0].value.causes if value.operands and isinstance(value.operands[0], Seq) else ()
    order = [Unknown("the order is not known", place, causes)] if causes else []
    return api.concat([Const(f"{name}["), *order, *_listed(inner, ", "), Const("]")], place) if inner else Const(name)
