"""The `RunContext` that the user's functions are called with."""

from dataclasses import dataclass, replace

from toolcost.infer import assumptions, attributes, classes
from toolcost.infer.machine import Machine
from toolcost.infer.models import Call
from toolcost.infer.values import NONE, Bound, Const, Function, Instance, Unknown, Value
from toolcost.libraries import frameworks, run_state
from toolcost.model.cause import Place, Varies


@dataclass(frozen=True)
class Context:
    agent: Call
    run: Call
    written: dict[str, Unknown]  # the fields of the deps that tools change
    pace: Varies = Varies.STEP  # RUN for what is seen on the first step only

    @property
    def machine(self) -> Machine:
        return self.agent.machine

    def call(self, function: Value, *args: Value) -> Value:
        """The context comes first, if the function has room for it."""
        target = function.function if isinstance(function, Bound) else function
        place = target.place if isinstance(target, Function) else self.agent.place
        parameters = target.node.parameters if isinstance(target, Function) else []
        room = sum(x.kind == "positional" and x.default is None for x in parameters)
        room -= len(function.args) if isinstance(function, Bound) else 0
        first = [self._value(place)] if room > len(args) else []
        return frameworks.call_back(self.machine, function, self.pace, place, *first, *args)

    def _value(self, place: Place) -> Instance:
        machine = self.machine
        fields: dict[str, Value] = {"run_step": Const(1), "retry": Const(0)}
        if self.pace is Varies.STEP:
            changing = {"run_step": "the step's number", "usage": "the usage so far", "messages": "the messages so far"}
            fields |= {name: frameworks.step_state(machine, what, place) for name, what in changing.items()}
        for name in ("prompt", "user_id"):
            fields[name] = frameworks.caller_context(machine, f"the run's `{name}`", place)
        return machine.instance("pydantic_ai.RunContext", place, deps=self._deps(place), **fields)

    def _deps(self, place: Place) -> Value:
        machine, passed = self.machine, self.run.get("deps")
        kind = self.agent.get("deps_type") or (passed.cls if isinstance(passed, Instance) else None) or NONE
        deps = assumptions.of_type(machine, kind, frameworks.caller_context(machine, "data from the deps", place))
        if not isinstance(deps, Instance) or deps.cls is None:
            return deps
        for name, entry in run_state.unsteady(frameworks.settings_of(machine, passed, place).keywords).items():
            attributes.store(machine, deps, name, entry.value, entry.place)
        fields = classes.declared_fields(machine, deps.cls)
        for name, changed in self.written.items():
            if self.pace is Varies.STEP:
                attributes.store(machine, deps, name, changed, place)
            elif name in fields and (start := classes.default_of(machine, deps.cls, fields[name])):
                attributes.store(machine, deps, name, start, place)
        return deps

    def at_start(self) -> "Context":
        return replace(self, pace=Varies.RUN)
