"""What every framework's file is built from.

A framework's agent is a library object whose fields are its constructor's keywords. Its file registers it with
`built`, and describes it in one function, which is called where the agent is run or, failing that, once it is complete.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal

from msgspec.structs import replace

from toolcost.infer import attributes, calls, clocks, containers, handlers, history, widening
from toolcost.infer.causes import union
from toolcost.infer.conditions import as_condition, truth
from toolcost.infer.machine import Machine
from toolcost.infer.models import Call, Model
from toolcost.infer.values import (
    NONE,
    Bound,
    Const,
    Either,
    Entries,
    Function,
    Instance,
    Item,
    Items,
    Map,
    Unknown,
    Value,
    gap,
    options_of,
    string_of,
)
from toolcost.libraries.messages import message_list
from toolcost.libraries.recording import recording_of
from toolcost.libraries.sending import Target, send
from toolcost.model.cause import Origin, Place, Varies
from toolcost.model.request import Api, Loop, Request


def built(machine: Machine, agent: Instance, describe: Callable[[], object]) -> None:
    """Note an agent or a server that was made, or added to. `describe` is called unless it is seen to be run."""
    recording = recording_of(machine)
    (recording.built_at_import if machine.importing else recording.built)[agent] = describe


def settings_of(machine: Machine, value: Value | None, place: Place) -> Call:
    """A library object or a dict, to be read as the arguments that it was made with."""
    if isinstance(value, Instance):
        args = Items(tuple(Item(argument, value.place) for argument in value.args))
        return Call(machine, value.place, args, value.fields.value, value.library, value)
    return Call(machine, place, keywords=containers.entries_of(machine, value or NONE, place))


def given(value: Value | None) -> Value | None:
    """The value, unless it was left out or is None."""
    return None if value is None or value == NONE else attributes.not_none(value)


def is_callback(value: Value | None) -> bool:
    return isinstance(value, Function | Bound)


def call_back(machine: Machine, function: Value, pace: Varies, place: Place, *args: Value) -> Value:
    """Call the user's function as often as the framework does, with as many of the arguments as it takes."""
    target = function.function if isinstance(function, Bound) else function
    if isinstance(target, Function) and all(x.kind != "*" for x in target.node.parameters):
        taken = sum(x.kind == "positional" for x in target.node.parameters)
        args = args[: taken - (len(function.args) if isinstance(function, Bound) else 0)]
    step = partial(calls.invoke, machine, function, place, *args)
    with machine.paced(pace):
        return widening.counting_on(machine, step) if pace is Varies.STEP else step()


def caller_context(machine: Machine, what: str, place: Place) -> Unknown:
    """What the framework passes on about the caller, such as deps or a run's context."""
    return handlers.about_caller(machine, what, place)


def step_state(machine: Machine, what: str, place: Place) -> Unknown:
    """Something that the framework updates at every step, such as the messages so far or a step's number."""
    cause = machine.cause(Origin.STATE, what, place, "it changes at every step", Varies.STEP)
    return Unknown("the framework fills it in at each step", place, (cause,), "state")


def conversation(machine: Machine, opening: Value | None, place: Place) -> Value:
    """The messages of a later step: what the run was started with, then any number of turns."""
    start = message_list(machine, opening, place) if opening is not None else None
    contents = containers.iterate(machine, start, place) if start is not None else Items()
    turns = Items((gap(step_state(machine, history.REPLY, place), place),))
    return machine.seq(containers.chained([contents, turns]), place)


def expanded(
    machine: Machine, value: Value | None, place: Place, expand: Callable[[Value], Items | Value | None]
) -> Items:
    """Replace each item of a list by none, one or several, keeping what is uncertain about the list."""
    if (value := given(value)) is None:
        return Items()
    contents = containers.iterate(machine, value, place)
    pieces = [Items((), contents.causes)]
    for item in contents.items:
        options = [option for option in options_of(item.value) if option != NONE]
        optional = item.optional or len(options_of(item.value)) > 1
        for option in options:
            result = expand(option)
            inner = (
                result
                if isinstance(result, Items)
                else Items((Item(result, item.place),) if result is not None else ())
            )
            items = (replace(x, optional=x.optional or optional, many=x.many or item.many) for x in inner.items)
            pieces.append(
                Items(tuple(items), union(inner.causes, item.value.causes if isinstance(item.value, Either) else ()))
            )
    return containers.chained(pieces)


def unknown_tools(reason: str, place: Place) -> Items:
    return Items((gap(Unknown(reason, place), place),))


def offered_if(condition: Value, tool: Value, place: Place) -> Items:
    """A tool behind a switch. One that is thrown in the middle of a run changes the tool list."""
    answer = truth(condition)
    if answer is not None:
        return Items((Item(tool, place),) if answer else ())
    test = as_condition(condition, place)
    return Items(
        (Item(tool, place, optional=True),),
        attributes.choice_by(test, test.place if isinstance(test, Unknown) else place),
    )


def name_of(tool: Value) -> str | None:
    entry = tool.value.known.get("name") if isinstance(tool, Map) else None
    return string_of(entry.value) if entry else None


def deduplicated(tools: Items, keep: Literal["first", "last", "last in first place"]) -> Items:
    found: dict[object, Item] = {}
    for item in tools.items:
        key = name_of(item.value) or object()
        if key in found and keep == "first":
            continue
        earlier = found.pop(key, None) if keep == "last" else found.get(key)
        found[key] = replace(item, optional=item.optional and (earlier is None or earlier.optional))
    return Items(tuple(found.values()), tools.causes)


def sorted_by_name(tools: Items) -> Items:
    causes = tuple(cause for cause in tools.causes if cause.origin is not Origin.ORDER)
    return Items(tuple(sorted(tools.items, key=lambda item: name_of(item.value) or "\uffff")), causes)


def _without_idle_loop(request: Request) -> Request:
    """An agent that has no tools, and is given no history, answers in one step."""
    turns = [block for block in request.messages if block.history]
    if request.tools or request.tool_gaps or request.history_causes or len(turns) > 1:
        return request
    messages = tuple(block for block in request.messages if not block.history)
    return replace(request, messages=messages, loop=request.loop and replace(request.loop, kind="batch"))


def run_agent(
    machine: Machine,
    agent: Instance,
    target: Target,
    body: Entries,
    *,
    limit: int | None,
    name: str | None = None,
    was_run: bool = False,
    adjust: Callable[[Request], Request] = lambda request: request,
    convert: Callable[[Value], Value] = lambda value: value,
) -> Unknown:
    """Record one step of the agent's loop, at the place where the agent is made."""
    if was_run:
        recording_of(machine).run.add(agent.place)

    def named(request: Request) -> Request:
        return _without_idle_loop(adjust(replace(request, name=name or agent.label or request.name)))

    loop = Loop(limit=limit, ends_only_on_text=True, place=agent.place)
    return send(machine, agent.place, target, body, loop=loop, adjust=named, convert=convert, agent=agent)


def native_api(provider: str | None) -> Api:
    """The API that a framework's adapter for this provider speaks."""
    apis: dict[str | None, Api] = {
        "anthropic": "messages",
        "bedrock": "converse",
        "gemini": "generateContent",
        "vertex": "generateContent",
    }
    return apis.get(provider, "chat")


def stock_text(tokens: int) -> Const:
    """Stands in for a fixed text of the library's own, of which only the size matters."""
    return Const(" text" * tokens)


def describing(describe: Callable[[Machine, Instance, Call | None], Value | None]) -> tuple[Model, Model]:
    """The models of a constructor and of the method that runs what it makes. `describe` is given that call, if any."""

    def make(call: Call) -> Value:
        agent = call.receiver
        assert isinstance(agent, Instance)
        built(call.machine, agent, lambda: describe(call.machine, agent, None))
        return agent

    def run(call: Call) -> Value | None:
        if not isinstance(call.receiver, Instance):
            return None
        recording_of(call.machine).run.add(call.receiver.place)
        return describe(call.machine, call.receiver, call)

    return make, run


def objects_in(machine: Machine, value: Value | None, place: Place) -> list[Instance]:
    """The objects that a list may hold, such as the members of a team."""
    return [x for x in expanded(machine, value, place, lambda item: item).values if isinstance(x, Instance)]


def is_on(options: Call, key: str) -> bool:
    """Whether a switch is certainly on."""
    return (value := options.get(key)) is not None and truth(value) is True


def or_default(options: Call, key: str, default: str) -> Value:
    """The default holds only if the argument cannot be among those that were not seen."""
    unseen = options.unknown(f"`{key}` may be among settings that are not known")
    return given(options.get(key)) or (unseen if options.keywords.others else Const(default))


def place_of(options: Call, key: str) -> Place:
    entry = options.keywords.known.get(key)
    return entry.place if entry else options.place


def time_of_run(options: Call, switch: str, pattern: Value | None) -> Value:
    """The time that an option has the framework write into the prompt, in this `strftime` format."""
    machine, place = options.machine, place_of(options, switch)
    with machine.paced(Varies.RUN):
        now = clocks.read(machine, place, lambda moment: moment)
        if pattern is None:
            return now
        return calls.invoke(machine, attributes.get(machine, now, "strftime", place), place, pattern)
