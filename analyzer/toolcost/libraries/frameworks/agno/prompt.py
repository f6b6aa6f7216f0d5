"""The system prompt that agno builds at the start of each run."""

import re

from msgspec.structs import replace

from toolcost.infer import api
from toolcost.infer.api import (
    FALSE,
    Bound,
    Call,
    Const,
    Entries,
    Entry,
    Function,
    Instance,
    Items,
    Seq,
    Text,
    Unknown,
    Value,
)
from toolcost.libraries.shared import run_state
from toolcost.libraries.shared.arguments import given, is_on, objects_in, place_of, settings_of
from toolcost.libraries.shared.sending import body_of
from toolcost.libraries.shared.stock import stock_text, time_of_run
from toolcost.model.cause import Origin, Varies

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_SOURCES = ("metadata", "dependencies", "session_state")  # a later one wins
_TEAM_TOKENS, _MEMORY_TOOL_TOKENS = 300, 150
# Options that add what is known about the caller.
_PERSONAL = {
    "add_memories_to_context": "the user's memories",
    "update_memory_on_run": "the user's memories",
    "enable_user_memories": "the user's memories",
    "enable_agentic_memory": "the user's memories",
    "add_session_summary_to_context": "the session's summary",
}


class Run:
    """What one run knows: its session state, dependencies and metadata."""

    def __init__(self, agent: Call, call: Call | None) -> None:
        self.agent, self.call = agent, call or Call(agent.machine, agent.place)
        machine, place = agent.machine, agent.place
        self.caller = api.about_caller(machine, "the session's state", place)
        self.sources = {
            key: api.updated(*(settings_of(machine, x.get(key), place).keywords for x in (agent, self.call)))
            for key in _SOURCES
        }
        for entry in list(self.sources["dependencies"].known.values()):
            resolved = self.evaluated(entry.value)
            self.sources["dependencies"] = api.with_entry(self.sources["dependencies"], entry.key, resolved, place)

    def note_writes(self, functions: Items) -> None:
        """What a tool puts into the state reaches the prompt of the next run."""
        for key, changed in run_state.written_by(self.agent.machine, functions.values, "session_state").items():
            value = replace(changed, causes=tuple(replace(x, varies=Varies.RUN) for x in changed.causes))
            state = self.sources["session_state"]
            self.sources["session_state"] = api.with_entry(state, Const(key), value, changed.place)

    def evaluated(self, value: Value) -> Value:
        """A function is called with those arguments that it names."""
        machine, place, agent = self.agent.machine, self.agent.place, self.agent.this
        if not isinstance(function := value.function if isinstance(value, Bound) else value, Function):
            return value
        rest = (Entry(self.caller, self.caller, place, optional=True),)
        maps = {key: machine.map(Entries(held.known, held.others or rest), place) for key, held in self.sources.items()}
        context = machine.instance("agno.RunContext", place, user_id=self.caller, session_id=self.caller, **maps)
        offered = {"agent": agent, "team": agent, "run_context": context, "session_state": maps["session_state"]}
        keywords = body_of(place, **{x.name: offered.get(x.name) for x in function.node.parameters})
        with machine.paced(Varies.RUN):
            return api.call_value(machine, value, Call(machine, place, keywords=keywords))

    def filled(self, text: Value) -> Value:
        machine, place = self.agent.machine, place_of(self.agent, "instructions")

        def fill(found: re.Match[str]) -> Value | None:
            held = (api.look_up(self.sources[key], Const(found[1]), place) for key in reversed(_SOURCES))
            if value := next(filter(None, held), None):
                return api.to_text(machine, value, place)
            is_callers = found[1] in ("user_id", "current_user_id", "current_session_id")
            return api.about_caller(machine, f"`{found[1]}`", place) if is_callers else None

        if self.agent.get("resolve_in_context") == FALSE:
            return text
        return api.substituted(text, _PLACEHOLDER, fill, place)


def _lines(run: Run, *keys: str) -> list[Value]:
    machine, place, lines = run.agent.machine, run.agent.place, list[Value]()
    for key in keys:
        if (value := given(run.agent.get(key))) is None:
            continue
        if not isinstance(value := run.evaluated(value), Seq):
            lines += [value, Const("\n")]
            continue
        contents = api.iterate(machine, value, place)
        lines += [Text((api.hole(contents.causes),))] if contents.causes else []
        lines += [piece for line in contents.values for piece in (Const("- "), line, Const("\n"))]
    return lines


def members_of(team: Call) -> list[Instance]:
    return objects_in(team.machine, team.get("members", 0) if team.method == "Team" else None, team.place)


def _roster(agent: Call) -> list[Value]:
    lines: list[Value] = [stock_text(_TEAM_TOKENS)]
    for member in members_of(agent):
        about = settings_of(agent.machine, member, agent.place)
        lines += [stock_text(12), *filter(None, (given(about.get(key)) for key in ("name", "role", "description")))]
    return lines


def _added_by_options(run: Run) -> list[Value]:
    agent, machine = run.agent, run.agent.machine
    switches = [key for key in _PERSONAL if is_on(agent, key)]
    if api.truth(agent.get("add_memories_to_context")) is False:
        switches = [key for key in switches if "memor" not in key]
    personal = {_PERSONAL[key]: place_of(agent, key) for key in reversed(switches)}
    added: list[Value] = [api.about_caller(machine, what, place) for what, place in personal.items()]
    if is_on(agent, "enable_agentic_memory"):
        added.append(stock_text(_MEMORY_TOOL_TOKENS))
    for options in (run.call, agent):
        if is_on(options, key := "add_session_state_to_context"):
            place, note = place_of(options, key), "the state is printed with the id of each run"
            cause = machine.cause(Origin.RANDOM, "the run's id", place, note, Varies.RUN)
            return [*added, Unknown("the state is printed when the program runs", place, (cause,))]
    return added


def system_prompt(run: Run) -> Value | None:
    agent, place = run.agent, run.agent.place
    if whole := given(agent.get("system_message")):
        whole = run.evaluated(whole)
        if isinstance(whole, Instance):
            return settings_of(agent.machine, whole, place).get("content")
        return run.filled(whole) if api.is_text(whole) else whole
    if agent.get("build_context") == FALSE:
        return None
    opening = _lines(run, "description", "role", "instructions") + (_roster(agent) if agent.method == "Team" else [])
    if is_on(agent, key := "add_datetime_to_context"):
        now = time_of_run(agent, key, given(agent.get("datetime_format")))
        opening += [Const("- The current time is "), now, Const(".\n")]
    if is_on(agent, key := "add_location_to_context"):
        opening.append(Unknown("the location is looked up when the program runs", place_of(agent, key)))
    closing = _lines(run, "expected_output", "additional_context") + _added_by_options(run)
    return api.concat([run.filled(api.concat(opening, place)), *closing], place) if opening or closing else None
