import copy

import jsonschema
import pytest
from hypothesis import given, settings, strategies as st
from msgspec.structs import replace
from pydantic import BaseModel

from toolcost.catalogue.cuts import edited
from toolcost.catalogue.trim import plan_trim
from toolcost.model.request import Request, Tool
from toolcost.providers.tokens import catalogue_tokens

CLAUDE, GPT, GEMINI = "claude-sonnet-4-6", "gpt-5.4", "gemini-2.5-flash"
WARNING = "Amounts are always given in the smallest unit of the currency, such as cents."


def an_object(**properties):
    return {"type": "object", "properties": properties}


def text(description):
    return {"type": "string", "description": description}


ADDRESS = an_object(**{part: text(f"The {part} as printed on the label") for part in ("street", "city", "country")})


class Folder(BaseModel):
    title: str
    folder_name: str
    children: list["Folder"] = []


class Tree(BaseModel):
    root: Folder


def catalogue(*tools, model=CLAUDE):
    return Request(model=model, tools=tools)


def untidy(model):
    ship = an_object(sender=ADDRESS, receiver=ADDRESS, zone={"type": "string", "enum": [f"z{n}" for n in range(40)]})
    ship |= {"$schema": "https://json-schema.org/draft/2020-12/schema", "$defs": {"Unused": an_object(a=text("Aa"))}}
    payments = [Tool(name=f"pay_{way}", description=f"Pay by {way}. {WARNING}") for way in ("card", "cash", "wire")]
    tree = Tool(name="save_tree", description="Save.", parameters=Tree.model_json_schema())
    return catalogue(tree, Tool(name="ship", description="Ship.", parameters=ship), *payments, model=model)


def kinds(request):
    return [saving.cut.kind for saving in plan_trim(request).savings]


def applied(request, savings):
    tools = list(request.tools)
    for edit in (edit for saving in savings for edit in saving.cut.edits):
        tools[edit.tool] = edited(tools[edit.tool], edit)
    return replace(request, tools=tuple(tools))


@pytest.mark.parametrize("model", [CLAUDE, GPT, GEMINI, None])
def test_the_mechanical_items_save_what_they_promise(model):
    request = untidy(model)
    mechanical = [saving for saving in plan_trim(request).savings if saving.cut.mechanical]
    saved = catalogue_tokens(request) - catalogue_tokens(applied(request, mechanical))
    assert saved == sum(saving.tokens for saving in mechanical)
    assert saved > 0 or model == GEMINI


def test_the_mechanical_items_are_what_a_maintainer_would_do_by_hand():
    request = untidy(CLAUDE)
    mechanical = [saving for saving in plan_trim(request).savings if saving.cut.mechanical]
    tree, ship, *_ = applied(request, mechanical).tools
    assert tree.parameters["$defs"]["Folder"]["properties"] == {
        "title": {"type": "string"},
        "folder_name": {"type": "string"},
        "children": {"default": [], "items": {"$ref": "#/$defs/Folder"}, "type": "array"},
    }
    assert ship.parameters.keys() == {"type", "properties", "$defs"}
    assert ship.parameters["$defs"] == {"sender": ADDRESS}
    jsonschema.validate({"receiver": {"city": "Oslo"}}, ship.parameters)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"receiver": {"city": 7}}, ship.parameters)


def test_only_what_the_provider_bills_is_an_item():
    everything = ["unused-definitions", "titles", "dialect", "repeated-schema", "long-enum", "repeated-text"]
    assert kinds(untidy(CLAUDE)) == everything
    assert kinds(untidy(GPT)) == ["titles", "long-enum", "repeated-text"]


def test_a_written_title_and_data_that_looks_like_a_schema_stay():
    schema = an_object(when={"type": "object", "title": "Day of departure", "default": {"title": "When"}})
    assert kinds(catalogue(Tool(name="book", parameters=schema))) == []


@pytest.mark.parametrize("reference", ["#/$defs/A", "#/$defs/A/properties/b", "#anchor"])
def test_definitions_that_are_reached_through_others_stay(reference):
    defined = {"A": an_object(b={"$ref": "#/$defs/B"}), "B": an_object(a={"$ref": "#/$defs/A"})}
    assert kinds(catalogue(Tool(name="t", parameters=an_object(a={"$ref": reference}) | {"$defs": defined}))) == []


def test_repeated_text_is_kept_once_and_an_opening_sentence_always():
    tools = [Tool(name=name, description=f"This tool moves money between two accounts. {WARNING}") for name in "abc"]
    assert [WARNING in tool.description for tool in plan_trim(catalogue(*tools)).trimmed.tools] == [True, False, False]
    assert plan_trim(catalogue(*tools)).trimmed.tools[2].description == "This tool moves money between two accounts."


def test_a_long_example_goes_and_the_text_after_it_stays():
    example = "Example:\n" + "\n".join(f'  run(query="select {n} from orders")' for n in range(9))
    (tool,) = plan_trim(catalogue(Tool(name="run", description=f"Run SQL.\n\n{example}\n\nRead only."))).trimmed.tools
    assert tool.description.split() == ["Run", "SQL.", "Read", "only."]


def test_deep_and_shared_schemas_are_items():
    deep = Tool(name="deep", parameters=an_object(a=an_object(b=an_object(c=ADDRESS))))
    assert kinds(catalogue(deep)) == ["deep-schema"]
    assert kinds(catalogue(*(Tool(name=name, parameters=an_object(to=ADDRESS)) for name in "abc"))) == [
        "repeated-schema"
    ]


def test_a_deferred_tool_costs_nothing_up_front_so_nothing_is_saved():
    assert kinds(catalogue(*(replace(tool, deferred=True) for tool in untidy(CLAUDE).tools))) == []


KEYWORDS = ["properties", "items", "anyOf", "$defs", "$ref", "title", "description", "enum", "examples", "a"]
LEAVES = st.sampled_from(
    [ADDRESS, WARNING, "A", "#/$defs/a", None, 3, list(range(60)), an_object(a=ADDRESS, b=ADDRESS)]
)
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYWORDS), inner), max_leaves=8
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.dictionaries(st.sampled_from(KEYWORDS), VALUES, max_size=4), max_size=2))
def test_a_plan_counts_nothing_twice_and_leaves_its_input_alone(schemas):
    request = catalogue(*(Tool(name="t", parameters=schema) for schema in schemas * 3))
    before = copy.deepcopy(request)
    plan = plan_trim(request)
    assert request == before
    assert applied(request, plan.savings) == plan.trimmed
    assert sum(saving.tokens for saving in plan.savings) == catalogue_tokens(request) - catalogue_tokens(plan.trimmed)
