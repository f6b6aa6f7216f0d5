"""Prompt templates, of text and of messages."""

import re

from msgspec.structs import replace

from toolcost.infer import api
from toolcost.infer.api import (
    NONE,
    Call,
    Const,
    Entries,
    Entry,
    Instance,
    Items,
    Machine,
    Map,
    ModelTable,
    Seq,
    Unknown,
    Value,
)
from toolcost.libraries.frameworks.langchain.chat_models import RUN, input_of
from toolcost.libraries.frameworks.langchain.messages import CORE, listed_messages
from toolcost.libraries.shared.arguments import expanded, settings_of
from toolcost.libraries.shared.callbacks import is_callback
from toolcost.libraries.shared.messages import message, role_and_content
from toolcost.libraries.shared.recording import recording_of
from toolcost.libraries.shared.sending import body_of
from toolcost.model.cause import Place

calls = ModelTable()

TEMPLATE = f"{CORE}.{{,Chat,SystemMessage,HumanMessage,AIMessage}}PromptTemplate"
_CHAT = "langchain_core.prompts.ChatPromptTemplate"
_ROLES = {"SystemMessage": "system", "HumanMessage": "user", "AIMessage": "assistant"}
_MUSTACHE = re.compile(r"\{\{\{?\s*(\w+)\s*\}?\}\}")


def is_template(value: Value) -> bool:
    return isinstance(value, Instance) and api.matches(value.library, TEMPLATE)


@calls(f"{CORE}.ChatPromptTemplate{{,.from_messages}}")
def _from_messages(call: Call) -> Value:
    messages = call.arg(0, "messages")
    if isinstance(messages, Seq) and not api.all_causes(messages):  # its fields are not filled in yet
        recording_of(call.machine).prompts.pop(messages, None)
    own = call.machine.seq(api.iterate(call.machine, messages, call.place), call.place)
    fields = body_of(call.place, messages=own, template_format=call.get("template_format", 1))
    return Instance(None, _CHAT, call.machine.map(api.updated(call.keywords, fields), call.place), call.place)


@calls(f"{TEMPLATE}.from_template")
def _from_template(call: Call) -> Value:
    fields = api.updated(call.keywords, body_of(call.place, template=call.get("template", 0)))
    library = call.name.rpartition(".")[0]
    if library.endswith(".ChatPromptTemplate"):
        only = call.machine.seq([message(call.machine, "user", call.arg(0, "template"), call.place)], call.place)
        fields = api.updated(fields, body_of(call.place, messages=only))
    return Instance(None, library, call.machine.map(fields, call.place), call.place)


@calls(f"{TEMPLATE}().partial")
def _partial(call: Call) -> Value:
    earlier = settings_of(call.machine, call.receiver, call.place).get("partial_variables")
    variables = api.updated(api.entries_of(call.machine, earlier or NONE, call.place), call.keywords)
    return api.changed_copy(
        call, call.this, body_of(call.place, partial_variables=call.machine.map(variables, call.place))
    )


@calls(f"{TEMPLATE}().{{,a}}format{{,_messages,_prompt}}")
def _format(call: Call) -> Value:
    result = filled(call.machine, call.this, call.keywords, call.place)
    if isinstance(result, Seq) and call.method.endswith("format"):
        return api.concat([(role_and_content(x) or ("", x))[1] for x in result.value.values], call.place)
    return call.machine.seq([result], call.place) if isinstance(result, Map) and "messages" in call.method else result


@calls(f"{TEMPLATE}().{RUN}")
def _invoke(call: Call) -> Value:
    machine, place, value = call.machine, call.place, input_of(call)
    if isinstance(value, Seq) or api.is_text(value):  # a template with one variable takes it bare
        variables = Entries({}, (Entry(Unknown("the template's one variable", place), value, place),))
    else:
        variables = api.entries_of(machine, value, place)
    return filled(machine, call.this, variables, place)


@calls("builtins.{list,str}().{to_messages,to_string}")
def _prompt_value(call: Call) -> Value:
    """A filled template is kept as its text, or as its list of messages."""
    return call.this


def filled(machine: Machine, template: Value, given: Entries, place: Place) -> Value:
    settings = settings_of(machine, template, place)
    partial = api.entries_of(machine, settings.get("partial_variables") or NONE, place)
    known = {
        key: replace(x, value=api.invoke(machine, x.value, x.place)) if _is_called(x.value) else x
        for key, x in partial.known.items()
    }
    variables, syntax = api.updated(replace(partial, known=known), given), settings.string("template_format")
    if (messages := settings.get("messages")) is not None:
        items = expanded(machine, messages, place, lambda x: _message(machine, x, variables, syntax, settings.place))
        return machine.seq(items, place)
    inner = settings.get("prompt")
    source = settings.arg(0, "template")
    text = (
        filled(machine, inner, variables, place)
        if inner
        else _content(machine, source, variables, syntax, settings.place)
    )
    role = _ROLES.get(settings.method.removesuffix("PromptTemplate"))
    return message(machine, role, text, settings.place) if role else text


def _is_called(value: Value) -> bool:
    return is_callback(value) or (isinstance(value, Unknown) and value.name.endswith((".now", ".today")))


def _message(machine: Machine, item: Value, variables: Entries, syntax: str | None, place: Place) -> Items | Value:
    if is_template(item):
        result = filled(machine, item, variables, place)
        return result.value if isinstance(result, Seq) else result
    if (slot := _placeholder(machine, item, place)) is not None:
        value = api.look_up(variables, Const(slot.string("variable_name", 0)), place)
        if value is None:
            return Items((api.gap(Unknown("the placeholder's messages are not known", slot.place), slot.place),))
        if (kept := slot.get("n_messages")) is not None:
            trim = Unknown("", slot.place, name="langchain_core.messages.trim_messages")
            value = api.call_value(
                machine, trim, Call(machine, slot.place, keywords=body_of(slot.place, messages=value, max_tokens=kept))
            )
        return listed_messages(machine, value, slot.place)
    if isinstance(item, Instance | Unknown):  # a finished message is no template
        return item
    role, content = role_and_content(item) or ("user", item)
    where = item.made if isinstance(item, Seq | Map) else place
    return message(machine, role, _content(machine, content, variables, syntax, where), where)


def _placeholder(machine: Machine, item: Value, place: Place) -> Call | None:
    if isinstance(item, Instance) and item.library.endswith(".MessagesPlaceholder"):
        return settings_of(machine, item, place)
    if isinstance(item, Seq) and len(pair := item.value.values) == 2 and api.string_of(pair[0]) == "placeholder":
        name = Const(api.sample_of(api.parts_of(pair[1], place)).strip("{}"))
        return Call(machine, item.made, keywords=body_of(place, variable_name=name))
    return None


def _content(machine: Machine, content: Value, variables: Entries, syntax: str | None, place: Place) -> Value:
    def fill(value: Value) -> Value:
        if isinstance(value, Seq):
            return machine.seq(expanded(machine, value, place, fill), place)
        if isinstance(value, Map) and (text := value.value.known.get("text")):
            return machine.map(api.updated(value.value, body_of(text.place, text=fill(text.value))), value.made)
        if not api.is_text(value):
            return value
        if syntax == "jinja2":
            return api.render_jinja(machine, value, variables, place)
        if syntax == "mustache":
            return api.substituted(
                value, _MUSTACHE, lambda x: api.look_up(variables, Const(x[1]), place, Const("")), place
            )
        return api.braces(machine, value, Items(), variables, place)

    return api.each(api.not_none(content), place, fill)


@calls(f"{TEMPLATE}().{{append,extend}}")
def _append(call: Call) -> Value | None:
    if (messages := settings_of(call.machine, call.receiver, call.place).get("messages")) is None:
        return None
    return api.invoke(
        call.machine, api.get_attribute(call.machine, messages, call.method, call.place), call.place, call.arg(0)
    )


@calls(f"{CORE}.ChatPromptTemplate().__add__")
def _joined(call: Call) -> Value:
    added = other.value.values if isinstance(other := call.arg(0), Seq) else [other]
    return call.machine.instance(_CHAT, call.place, messages=call.machine.seq([call.this, *added], call.place))
