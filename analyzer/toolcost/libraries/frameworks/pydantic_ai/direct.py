"""Single requests, made without an agent."""

from toolcost.infer import api
from toolcost.infer.api import Call, Instance, Items, ModelTable, Value
from toolcost.libraries.frameworks.pydantic_ai import models, tools
from toolcost.libraries.shared.arguments import expanded, given, settings_of
from toolcost.libraries.shared.messages import message
from toolcost.libraries.shared.sending import body_of, send

calls = ModelTable()

FUNCTIONS = ("model_request", "model_request_sync", "model_request_stream", "model_request_stream_sync")


@calls("pydantic_ai.**.ModelRequest.user_text_prompt")
def _user_text_prompt(call: Call) -> Value:
    machine, place = call.machine, call.place
    parts = machine.seq([message(machine, "user", call.arg(0, "user_prompt"), place)], place)
    return Instance(None, "pydantic_ai.ModelRequest", machine.map(call.keywords, place), place, (parts,))


@calls(*(f"pydantic_ai.direct.{name}" for name in FUNCTIONS))
def _request(call: Call) -> Value:
    machine, place = call.machine, call.place

    def parts_of(value: Value) -> Items | Value:
        if not (isinstance(value, Instance) and value.library.endswith(".ModelRequest")):
            return value
        request = settings_of(machine, value, place)
        parts = api.iterate(machine, request.arg(0, "parts"), place)
        if (text := given(request.get("instructions"))) is None:
            return parts
        return api.chained([api.sequence([message(machine, "system", text, place)], place), parts])

    target, model, of_model = models.route(machine, call.arg(0, "model"), place)
    settings = api.updated(of_model, settings_of(machine, call.get("model_settings"), place).keywords)
    body = body_of(
        place,
        model=model,
        tools=settings_of(machine, call.get("model_request_parameters"), place).get("function_tools"),
        messages=machine.seq(expanded(machine, call.get("messages", 1), place, parts_of), place),
    )
    return send(
        machine,
        place,
        target,
        api.updated(models.wire_settings(settings), body),
        adjust=lambda request: models.as_sent(machine, request, settings, len(request.system)),
        convert=lambda value: tools.as_sent(machine, value),
    )
